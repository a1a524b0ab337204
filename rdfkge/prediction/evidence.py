"""What candidates are proposed from and judged by."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch.nn.functional import normalize

from rdfkge.embedding.embedding import Embedding
from rdfkge.evaluation.ranking import filtered_ranks
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.links import Links
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.vectors import unit_rows
from rdfkge.mining.applier import Applier
from rdfkge.mining.index import RuleGraph
from rdfkge.mining.rule_set import RuleSet
from rdfkge.prediction.neighbourhood import Neighbourhood
from rdfkge.prediction.profiles import Profiles
from rdfkge.prediction.sides import Side
from rdfkge.prediction.value_gaps import ValueGaps

_DIRECTIONS = 64
_ROWS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Embedded:
    embedding: Embedding
    has_vector: Mask
    """By entity: whether it was in a link that the embedding learned from."""

    @classmethod
    def of(cls, embedding: Embedding, links: Links) -> "Embedded":
        return cls(embedding, np.bincount(links.all[:, ::2].ravel(), minlength=len(embedding.entities)) > 0)

    def rank(self, link: Ids, known: Adjacency) -> int | None:
        """Of the object of this one link."""
        usable = self.has_vector[link[:, ::2]].all()
        return round(filtered_ranks(self.embedding.scorer(), link, known)[0]) if usable else None

    @cached_property
    def directions(self) -> Floats:
        """Short unit vectors, for comparing entities by the million."""
        parts = self.embedding.entities.split(_ROWS_AT_ONCE)
        axes = torch.linalg.eigh(sum(units.T @ units for units in map(normalize, parts)))[1][:, -_DIRECTIONS:]
        return torch.cat([normalize(part @ axes).cpu() for part in parts]).numpy()


def directions_of(embedded: Embedded | None, graph: RuleGraph) -> Floats:
    """By entity, also without an embedding."""
    return embedded.directions if embedded else unit_rows(graph.spectrum.vectors)


class Evidence:
    """Known links and the rules counted on them, indexed."""

    def __init__(self, rules: RuleSet) -> None:
        self.graph, self.known, links = rules.graph, rules.graph.known, rules.graph.links
        self.applier, self.neighbourhood = Applier(rules), Neighbourhood(self.graph)
        self.value_gaps, self._lock = ValueGaps(self.graph), threading.Lock()
        self._type = self.graph.type_relation
        self._profiles = Profiles(self.graph)
        # Other classes only ever follow from links, as from a domain, and will follow from predicted ones too.
        self._stated_classes = np.zeros_like(self.graph.is_named)
        self._stated_classes[links.stated[links.stated[:, 1] == self._type, 2]] = True

    def sides(self, role: int) -> tuple[Side, Side]:
        """Of those that have the role, and of its values."""
        first, second = (Side(self.graph, self._profiles, end) for end in (role, self.known.opposite(role)))
        return first, second

    def eligible(self, role: int) -> tuple[Mask, Mask]:
        """The entities that a prediction may have on each of those sides."""
        backwards, relation = divmod(role, self.known.relation_count)
        objects = self._stated_classes if relation == self._type else self.graph.is_named
        return (objects, self.graph.is_named) if backwards else (self.graph.is_named, objects)

    def spectral_scores(self, entities: Ids, role: int, answers: Ids) -> Floats:
        """NaN where nothing has the role with that answer."""
        result, back = np.full(len(entities), np.nan, np.float32), self.known.opposite(role)
        held = np.flatnonzero(self.graph.fan_out(back)[answers])
        with self._lock:  # it is made on first use, which a live query is spared
            spectrum = self.graph.spectrum
        result[held] = spectrum.scores(entities[held], self.graph.slots(answers[held], back))
        return result
