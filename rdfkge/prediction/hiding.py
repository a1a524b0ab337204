"""Hiding a share of the facts before reasoning, so that what is held out cannot be derived from the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rdfkge.embedding.guidance.background import MIN_GUIDING_CONFIDENCE, Background
from rdfkge.graph.adjacency import both_directions
from rdfkge.graph.attributes import Attributes
from rdfkge.graph.hashing import triple_hashes
from rdfkge.graph.links import Links
from rdfkge.graph.source import Source
from rdfkge.graph.terms import Ids
from rdfkge.graph.triples import NO_TRIPLES, among
from rdfkge.logic.rule import Rule
from rdfkge.mining.amie import mine_amie
from rdfkge.mining.given_rules import recounted, usable_rules
from rdfkge.mining.index import RuleGraph
from rdfkge.prediction.results import ACCEPTED, REJECTED, Review
from rdfkge.prediction.reviewed import decided, forbidding, with_accepted
from rdfkge.schema.closure import Closure
from rdfkge.schema.data_links import DataLinks
from rdfkge.schema.guidelines import Guidelines, read_guidelines
from rdfkge.settings import Thresholds

PARTS = 10
HIDDEN_SHARE = 1 / PARTS


@dataclass(frozen=True)
class Split:
    background: Background
    hidden: Ids
    """Links of the whole closure that are not in the closure of the visible part."""
    graph: Callable[[], RuleGraph]

    @property
    def visible(self) -> Links:
        return self.background.links

    @cached_property
    def held_out(self) -> Ids:
        """The hidden links whose entities and relation are all seen in training."""
        links, (entity_count, relation_count) = self.visible.all, self.visible.vocabulary.sizes
        seen = np.bincount(links[:, ::2].ravel(), minlength=entity_count) > 0
        used = np.bincount(links[:, 1], minlength=relation_count) > 0
        return self.hidden[seen[self.hidden[:, 0]] & used[self.hidden[:, 1]] & seen[self.hidden[:, 2]]]


class Knowledge:
    """A source's links, whole or with one of PARTS parts hidden."""

    def __init__(
        self,
        source: Source,
        closure: Closure,
        seed: int,
        soft_rules: Sequence[Rule] = (),
        data: DataLinks | None = None,
    ) -> None:
        """`data` numbers the links of a larger source, if entities outside this one are to have numbers."""
        self.source, self.closure, self._seed, self._soft_rules = source, closure, seed, soft_rules
        self._data = data or DataLinks(closure, source.hashes)
        self.links = self._data.of(closure)
        self.vocabulary = self.links.vocabulary
        self.reviews: Sequence[Review] = ()
        self.rejected, self.own_size = NO_TRIPLES, len(source.triples)
        """Links; and how many of the source's triples come before the accepted ones."""

    @classmethod
    def reviewed(
        cls, source: Source, closure: Closure, seed: int, soft_rules: Sequence[Rule], reviews: Sequence[Review]
    ) -> "Knowledge":
        """Accepted triples join the source, and are never hidden. Rejected ones are forbidden, and are negatives."""
        accepted, rejected = (decided(source.terms, reviews, verdict) for verdict in (ACCEPTED, REJECTED))
        own_size = len(source.triples)
        if len(accepted) or len(rejected):
            source = replace(source, triples=with_accepted(source.triples, accepted))
            given = [*closure.given, *forbidding(rejected[~closure.holds(rejected)])]
            closure = Closure(source.terms, source.triples, merge=closure.merge, given=given)
        knowledge = cls(source, closure, seed, soft_rules)
        knowledge.reviews, knowledge.own_size = reviews, own_size
        knowledge.rejected = knowledge._data.encode(closure.engine.representative[rejected[~closure.holds(rejected)]])
        return knowledge

    @cached_property
    def guidelines(self) -> Guidelines:
        return read_guidelines(self.closure, self.links)

    @cached_property
    def graph(self) -> RuleGraph:
        return RuleGraph(self.links, self._attributes, self.guidelines.implications)

    @cached_property
    def _attributes(self) -> Attributes:
        return Attributes.of(self.closure.facts, self.vocabulary)

    @cached_property
    def soft_rules(self) -> list[Rule]:
        of_wikidata = [
            r for r in dict.fromkeys(self.closure.wikibase.soft_rules) if not self.graph.compiler.unknown_terms(r)
        ]
        given = [*self._soft_rules, *of_wikidata]
        return usable_rules(given, self.graph, self.closure.engine.representative) if given else []

    @property
    def background(self) -> Background:
        return self._background(self.links, self.guidelines, lambda: self.closure, lambda: self.graph)

    def split(self, *parts: int) -> Split:
        """Its closure and its graph are large, so they are made again where they are wanted."""
        triples = self.source.triples[~np.isin(self._part_of_triple, parts)]
        close = partial(Closure, self.source.terms, triples, merge=self.closure.merge, given=self.closure.given)
        visible = self._data.of(closure := close())
        guidelines = read_guidelines(closure, visible)
        graph = partial(RuleGraph, visible, self._attributes, guidelines.implications)
        hidden = self.links.all[~among(self.links.all, visible.all)]
        return Split(self._background(visible, guidelines, close, graph), hidden, graph)

    def _background(
        self, links: Links, guidelines: Guidelines, closure: Callable[[], Closure], graph: Callable[[], RuleGraph]
    ) -> Background:
        def soft_rules(steps: int, deadline: float) -> list[Rule]:
            indexed, thresholds = graph(), Thresholds(min_confidence=MIN_GUIDING_CONFIDENCE, max_atoms=steps + 1)
            return [*mine_amie(indexed, thresholds, deadline), *recounted(indexed, self.soft_rules)]

        return Background(links, guidelines, closure, soft_rules, self.rejected)

    @cached_property
    def stated_relations(self) -> Ids:
        return np.flatnonzero(np.bincount(self.links.stated[:, 1]))

    @cached_property
    def _part_of_triple(self) -> Ids:
        """-1 for what is never hidden. Restatements of one fact share a part, as they would go missing together."""
        triples = self.closure.engine.representative[self.source.triples]
        is_link = self._data.is_link(triples)
        links = self.vocabulary.encode(triples[is_link])
        role_group = self._same_roles()
        hashes = np.concatenate(
            [self.source.hashes[self.vocabulary.entities], self.source.hashes[self.vocabulary.relations]]
        )
        entity_count, relation_count = self.vocabulary.sizes
        s, roles, o = both_directions(links, relation_count).T
        flipped, relation = np.divmod(role_group[roles], relation_count)
        canonical = np.stack([np.where(flipped, o, s), entity_count + relation, np.where(flipped, s, o)], axis=1)
        lots = triple_hashes(hashes, canonical, self._seed).reshape(2, -1).min(axis=0)
        parts = np.full(len(triples), -1, np.int8)
        parts[is_link] = lots % np.uint64(PARTS)
        parts[self.own_size :] = -1
        return parts

    def _same_roles(self) -> Ids:
        """For each role, the first one with just the same pairs: an equivalent, an inverse, or an undeclared twin."""
        role_count = 2 * len(self.vocabulary.relations)
        s, roles, o = both_directions(self.links.all, role_count // 2).T
        contents = np.zeros(role_count, np.uint64)
        pairs = np.stack([s, o], axis=1)
        np.add.at(contents, roles, triple_hashes(self.source.hashes[self.vocabulary.entities], pairs, 0))
        _, first, group = np.unique(contents, return_index=True, return_inverse=True)
        return first[group]
