"""The methods that `--guidance` names, as lists of parts. A part with nothing to work on is left out."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from rdfkge.embedding.comparisons.dot import DiagonalModel
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.background import MIN_GUIDING_CONFIDENCE, Background
from rdfkge.embedding.guidance.fuzzy_rules import Kale, Ruge, Sole
from rdfkge.embedding.guidance.geometry import Geometry
from rdfkge.embedding.guidance.grounding import ground
from rdfkge.embedding.guidance.negatives import RuledOutNegatives
from rdfkge.embedding.guidance.part import Guidance
from rdfkge.embedding.guidance.reasonkge import ReasonKge
from rdfkge.embedding.guidance.rejected import Rejected
from rdfkge.embedding.guidance.subsumption import ApproximateEntailment, NonNegative, OrderedClasses, OrderedRoles
from rdfkge.embedding.guidance.ties import HardTies, SoftTies
from rdfkge.embedding.guidance.transowl import ImpliedLinks, NearSuperclasses
from rdfkge.embedding.models import MODELS, load_model
from rdfkge.embedding.models.expressive import ExpressivE
from rdfkge.errors import InputError
from rdfkge.graph.terms import Mask
from rdfkge.schema.role_rules import RoleRule, Shape, role_rules
from rdfkge.team import current_team

_CONFIDENT = 0.8
"""Of rules. Only RUGE uses weaker ones."""
_RULED_OUT_MARGIN = 2.0
_MUTUAL_TIE, _ONE_WAY_TIE = 0.1, 0.0005
_PATHS = Shape.IMPLICATION, Shape.COMPOSITION
_RISING = DiagonalModel, "a score that rises with a relation's weights"
_NEED_ALL_ENTITIES = "reasonkge", "simple-plus"
_NEEDS = {"nne-aer": _RISING, "simple-plus": _RISING, "geometry": (ExpressivE, "parallelograms with a width")}


def refuse_misfits(names: Sequence[str], model: str) -> None:
    for name in names:
        if name in _NEED_ALL_ENTITIES and current_team().size > 1:
            raise InputError(f"--guidance {name} needs all entities in one process; run it without torchrun")
        kind, what = _NEEDS.get(name, (object, ""))
        if not isinstance(load_model(model), kind):
            fitting = " or ".join(other for other in MODELS if isinstance(load_model(other), kind))
            raise InputError(f"--guidance {name} needs {what}, which {model} lacks; use --model {fitting}")


def guidance_for(names: Sequence[str], background: Background, embedding: Embedding, deadline: float) -> list[Guidance]:
    methods = _Methods(background, embedding, deadline)
    parts = [part for name in names if name != "none" for part in getattr(methods, name.replace("-", "_"))()]
    return [*parts, Rejected(background.rejected, embedding.roles.device)] if len(background.rejected) else parts


class _Methods:
    def __init__(self, background: Background, embedding: Embedding, deadline: float) -> None:
        self._background, self._links, self._guidelines = background, background.links, background.guidelines
        self._model, self._width, self._device = embedding.model, embedding.roles.shape[1], embedding.roles.device
        self._implied = {(p, q) for p, q in self._guidelines.implications.tolist()}
        self._role_count = 2 * len(self._links.vocabulary.relations)
        self._mined = cache(lambda steps: role_rules(background.soft_rules(steps, deadline), self._links.vocabulary))

    def ontology(self) -> Iterator[Guidance]:
        yield from self._negatives(self._guidelines.ruled_out)
        if ties := {(p, q): _MUTUAL_TIE if (q, p) in self._implied else _ONE_WAY_TIE for p, q in sorted(self._implied)}:
            yield SoftTies(ties, self._model, self._device)

    def nne_aer(self) -> Iterator[Guidance]:
        assert isinstance(self._model, DiagonalModel)
        yield NonNegative(highest=1)
        yield from self._ordered_roles()
        if rules := self._soft_implications():
            yield ApproximateEntailment(rules, self._model.rising_columns(self._width), self._device)

    def simple_plus(self) -> Iterator[Guidance]:
        assert isinstance(self._model, DiagonalModel)
        yield NonNegative(highest=math.inf)
        yield from self._ordered_roles()
        if len(subclasses := self._guidelines.subclasses):
            rising = self._model.rising_columns(self._width)
            yield OrderedClasses(subclasses, self._guidelines.type_roles, rising, self._device)

    def equivalence(self) -> Iterator[Guidance]:
        if certain := sorted((p, q) for p, q in self._implied if (q, p) in self._implied):
            yield HardTies(np.array(certain), self._model, self._device)
        sure = dict.fromkeys(self._implied, 1.0) | {
            (r.body[0], r.head): r.confidence for r in self._soft_implications()
        }
        mutual = {pair: _MUTUAL_TIE * sure[pair] for pair in sorted(sure.keys() - certain) if pair[::-1] in sure}
        if mutual:
            yield SoftTies(mutual, self._model, self._device)

    def transowl(self) -> Iterator[Guidance]:
        # Beside a functional role's answer, every other one is false.
        yield from self._negatives(self._guidelines.ruled_out | self._guidelines.functional[:, None])
        if len(self._links.entailed):
            yield ImpliedLinks(self._background, self._device)
        if len(self._guidelines.subclasses):
            yield NearSuperclasses(self._guidelines.subclasses, len(self._links.vocabulary.entities), self._device)

    def reasonkge(self) -> Iterator[Guidance]:
        yield ReasonKge(self._background.closure(), self._links, self._device)

    def kale(self) -> Iterator[Guidance]:
        if rules := self._paths(_CONFIDENT):
            yield Kale(ground(rules, self._links), self._role_count, self._device)

    def ruge(self) -> Iterator[Guidance]:
        if rules := self._paths(MIN_GUIDING_CONFIDENCE):
            groundings = ground(rules, self._links)
            yield Ruge(groundings.only(groundings.is_new), self._device)

    def sole(self) -> Iterator[Guidance]:
        if rules := self._paths(_CONFIDENT):
            groundings = ground(rules, self._links, chained=True)
            yield Sole(groundings.only(groundings.is_new), self._device)

    def geometry(self) -> Iterator[Guidance]:
        assert isinstance(self._model, ExpressivE)
        if rules := self._rules(_CONFIDENT):
            yield Geometry(rules, self._model, self._device)

    def _negatives(self, ruled_out: Mask) -> Iterator[Guidance]:
        if ruled_out.any():
            yield RuledOutNegatives(ruled_out, self._guidelines.kind_of_entity, _RULED_OUT_MARGIN, self._device)

    def _ordered_roles(self) -> Iterator[Guidance]:
        assert isinstance(self._model, DiagonalModel)
        implications, rising = self._guidelines.implications, self._model.rising_columns(self._width)
        if len(implications):
            yield OrderedRoles(implications, rising, self._device)
            if not rising.all():
                yield HardTies(implications, self._model, self._device, ~rising)

    def _soft_implications(self) -> list[RoleRule]:
        """For both directions."""
        found = [r for r in self._mined(1) if r.shape == Shape.IMPLICATION and r.confidence >= _CONFIDENT]
        both = {r.roles: r for rule in found for r in (rule, rule.backwards(self._role_count))}
        return [rule for roles, rule in both.items() if roles not in self._implied]

    def _rules(self, least_confidence: float) -> list[RoleRule]:
        """An axiom takes the place of the same rule as mined."""
        rules = [rule for rule in (*self._mined(2), *self._guidelines.axioms) if rule.confidence >= least_confidence]
        return list({(rule.shape, rule.roles): rule for rule in rules}.values())

    def _paths(self, least_confidence: float) -> list[RoleRule]:
        return [rule for rule in self._rules(least_confidence) if rule.shape in _PATHS]
