"""Proposing links: the embedding's best answers, and the heads of rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rdfkge.embedding.search import INDEXED_FROM, searches_large_pools
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import rows_by_group
from rdfkge.mining.applier import NO_PAIRS, WORK_PER_ASKER, WORK_PER_QUERY, Applier
from rdfkge.prediction.effort import Effort
from rdfkge.prediction.evidence import Embedded, Evidence
from rdfkge.prediction.sides import Side
from rdfkge.threads import side_by_side, slices

PAIRS_PER_LINK = 10_000
"""How many pairs of a relation the embedding scores at most, for each link that it has."""
CANDIDATES_PER_LINK, HEADS_PER_LINK = 6, 2
"""From the embedding, and from rules alone."""
_MIN_PAIRS, _MIN_CANDIDATES = 1_000_000, 500
_MIN_ANSWERS, _MAX_ANSWERS = 4, 64
_MIN_RULE_CONFIDENCE = 0.01
_QUERIES_AT_ONCE, _SCREENED_AT_ONCE = 4096, 65_536
ANSWERS_BY_EMBEDDING, ANSWERS_BY_RULES = 60, 50
"""For a query that is known to have an answer."""


@dataclass(frozen=True)
class Proposal:
    """The candidates of one role."""

    sides: tuple[Side, Side]
    pairs: Ids
    """An entity of the first side, in rising order, and its answer."""
    fired: Floats
    """What the rules say of each, in float16."""


@dataclass(frozen=True)
class Focus:
    """Where to look again after a small change to the graph."""

    entities: Mask
    links: Ids
    """Earlier candidates."""

    def pairs(self, role: int, relation_count: int) -> Ids:
        return self.links[self.links[:, 1] == role % relation_count, ::2][:, :: 1 if role < relation_count else -1]


@dataclass(frozen=True)
class Scope:
    """Whose candidates are wanted. Entities are numbered by hash, so a range of them is a random sample."""

    effort: Effort
    focus: Focus | None = None
    limits: Ids | None = None
    """By relation: only askers below this number."""
    bars: Floats | None = None
    """By relation: only askers that have a new answer by a rule of this confidence."""
    part: tuple[int, int] = (0, 1)
    """Only askers that leave the first number when divided by the second."""

    def askers(self, relation: int, entity_count: int) -> Mask:
        wanted = np.zeros(entity_count, bool)
        wanted[self.part[0] : None if self.limits is None else self.limits[relation] : self.part[1]] = True
        return wanted


class Proposer:
    """For the entities that plausibly have a role, among those that fit it."""

    def __init__(self, evidence: Evidence, embedded: Embedded | None, scope: Scope) -> None:
        self._evidence, self._embedded, self._scope = evidence, embedded, scope
        self._work = int(WORK_PER_ASKER * scope.effort.per_link)
        self._screen = None if scope.bars is None else Applier(evidence.applier.rules.reaching(scope.bars))

    def proposals(self, role: int) -> Iterator[Proposal]:
        """A large relation's come in several parts."""
        evidence, embedded, scope, known = self._evidence, self._embedded, self._scope, self._evidence.known
        sides, eligible, relation = evidence.sides(role), evidence.eligible(role), role % known.relation_count
        in_scope = scope.askers(relation, known.entity_count)
        in_focus = scope.focus.entities if scope.focus else np.ones(known.entity_count, bool)
        asking, asked = sides[0].plausible & eligible[0], in_scope & in_focus
        bar = 0 if scope.bars is None else scope.bars[relation]
        if bar:
            asked, in_focus = self._passing(role, np.flatnonzero(asking & asked), eligible[1]), np.zeros_like(in_focus)
        links = known.role_sizes[role] * (asked[asking].mean() if asking.any() else 0)

        pairs = NO_PAIRS
        if embedded:
            pools = self._pools(embedded, sides, eligible)
            count = self._room(CANDIDATES_PER_LINK * links)
            pairs = _best_scored(sides, pools, (asked, in_focus), count)
        if scope.focus:
            watched = scope.focus.pairs(role, known.relation_count)
            pairs = np.concatenate([pairs, watched[in_scope[watched[:, 0]] & ~np.isin(_keys(watched), _keys(pairs))]])
        is_asker = asking & asked
        is_asker[pairs[:, 0]] = True
        if not len(askers := np.flatnonzero(is_asker)):
            return
        parts = np.array_split(askers, min(len(askers), 1 + int(links / scope.effort.links_at_once)))
        room = self._room((HEADS_PER_LINK + CANDIDATES_PER_LINK * (not embedded)) * links / len(parts))
        for part in parts:
            own = pairs[(pairs[:, 0] >= part[0]) & (pairs[:, 0] <= part[-1])]
            yield self._with_best_heads(sides, part, own, eligible[1], room, bar or np.inf)

    def _room(self, usual: float) -> int:
        return max(_MIN_CANDIDATES, int(usual * self._scope.effort.per_link))

    def _passing(self, role: int, askers: Ids, allowed: Mask) -> Mask:
        passing = np.zeros(len(allowed), bool)

        def screen(part: slice) -> None:
            assert self._screen
            queries = self._screen.answer(askers[part], role, 1, allowed=allowed, work=self._work).pairs[:, 0]
            passing[askers[part][queries]] = True

        # One relation with a low bar can take longer than all the others.
        parts = slices(len(askers), _SCREENED_AT_ONCE)
        list((side_by_side if len(parts) > 1 else map)(screen, parts))
        return passing

    def _pools(self, embedded: Embedded, sides: tuple[Side, Side], eligible: tuple[Mask, Mask]) -> list[Ids]:
        """The most plausible of each side, the longer side being cut first."""
        effort, link_count = self._scope.effort, int(self._evidence.known.role_sizes[sides[0].role])
        pools: list[Ids] = [
            np.flatnonzero(s.plausible & e & embedded.has_vector) for s, e in zip(sides, eligible, strict=True)
        ]
        pairs = max(_MIN_PAIRS, int(PAIRS_PER_LINK * effort.per_link * link_count))
        limit = max(int(pairs**0.5), pairs // max(min(map(len, pools)), 1))
        if effort.may_approximate and searches_large_pools(embedded.embedding) and link_count >= INDEXED_FROM:
            limit = max(limit, link_count)
        for end, (side, pool) in enumerate(zip(sides, pools, strict=True)):
            if len(pool) > limit:
                standing = side.known_answers[pool] + side.plausibility.of(pool)[0]
                pools[end] = np.sort(pool[np.argsort(-standing, kind="stable")[:limit]])
            sides[1 - end].look_in(embedded.embedding, pools[end], effort.may_approximate)
        return pools

    def _with_best_heads(
        self, sides: tuple[Side, Side], askers: Ids, pairs: Ids, allowed: Mask, room: int, bar: float
    ) -> Proposal:
        """The pairs, the `room` most promising heads of rules, and all heads of rules that reach the bar."""
        scored, wanted = _keys(pairs), _wanted(sides[0], askers)
        pairs, fired = _with_heads(self._evidence, sides[0].role, askers, wanted, pairs, allowed, self._work)
        kept = np.isin(_keys(pairs), scored) | (fired[:, 0] >= bar)
        heads = np.flatnonzero(~kept & (fired[:, 0] >= _MIN_RULE_CONFIDENCE))
        promise = fired[heads, 0].astype(np.float32) ** 2 * np.minimum(sides[0].expected_missing(pairs[heads, 0]), 1)
        kept[heads[np.argsort(-promise, kind="stable")[:room]]] = True
        pairs = pairs[kept]
        if self._embedded:
            for end, side in enumerate(sides):
                side.rank_the_rest(pairs[:, end])
        return Proposal(sides, pairs, fired[kept])


def propose_answers(evidence: Evidence, embedded: Embedded | None, role: int, askers: Ids, required: Ids) -> Proposal:
    """Among all entities, for distinct askers in rising order. The `required` pairs are included."""
    sides, everything, pairs = evidence.sides(role), np.ones(evidence.known.entity_count, bool), required
    if embedded:
        sides[0].look_in(embedded.embedding, np.flatnonzero(everything))
        pairs = np.concatenate([sides[0].rank(askers, ANSWERS_BY_EMBEDDING)[0], required])
    wanted = np.full(len(askers), ANSWERS_BY_RULES)
    return Proposal(sides, *_with_heads(evidence, role, askers, wanted, pairs, everything, WORK_PER_QUERY))


def propose_given(evidence: Evidence, embedded: Embedded | None, role: int, pairs: Ids) -> Proposal:
    """Just these distinct pairs, as rivals of the plausible ones."""
    sides, askers, everything = evidence.sides(role), np.unique(pairs[:, 0]), np.ones(evidence.known.entity_count, bool)
    if embedded:
        for end, side in enumerate(sides):
            pool = np.flatnonzero(sides[1 - end].plausible & embedded.has_vector)
            side.look_in(embedded.embedding, pool, evidence.graph.links.is_large)
            side.rank_the_rest(pairs[:, end])
    none = np.zeros(len(askers), int)
    return Proposal(sides, *_with_heads(evidence, role, askers, none, pairs, everything, WORK_PER_ASKER))


def _keys(pairs: Ids) -> Ids:
    return pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]


def _wanted(side: Side, entities: Ids) -> Ids:
    return np.minimum(_MIN_ANSWERS + side.known_answers[entities], _MAX_ANSWERS)


def _best_scored(sides: tuple[Side, Side], pools: list[Ids], asked: tuple[Mask, Mask], count: int) -> Ids:
    found, promises = [], []
    for end, side in enumerate(sides):
        entities = pools[end][asked[end][pools[end]]]
        pairs, scores = side.rank(entities, _wanted(side, entities))
        if end:  # rules would have to be fired for every asker that a hub names
            pairs, scores = pairs[asked[0][pairs[:, 1]]], scores[asked[0][pairs[:, 1]]]
        found.append(pairs[:, ::-1] if end else pairs)
        promises.append(side.promise(pairs[:, 0], scores))
    # A pair comes twice at most.
    pairs = np.concatenate(found)[np.argsort(-np.concatenate(promises), kind="stable")[: 2 * count]]
    return pairs[np.sort(np.unique(_keys(pairs), return_index=True)[1])[:count]]


def _with_heads(
    evidence: Evidence, role: int, askers: Ids, wanted: Ids, pairs: Ids, allowed: Mask, work: int
) -> tuple[Ids, Floats]:
    """The pairs and each asker's best answers by the rules, with what the rules say of them all."""
    queries = np.searchsorted(askers, pairs[:, 0])
    parts, found, columns = slices(max(len(askers), 1), _QUERIES_AT_ONCE), [], []
    for part, inside in zip(parts, rows_by_group(queries // _QUERIES_AT_ONCE, len(parts)), strict=True):
        given = np.stack([queries[inside] - part.start, pairs[inside, 1]], axis=1)
        fired = evidence.applier.answer(askers[part], role, wanted[part], given, allowed, work)
        found.append(np.stack([askers[part][fired.pairs[:, 0]], fired.pairs[:, 1]], axis=1, dtype=np.int32))
        columns.append(fired.columns.astype(np.float16))
    return np.concatenate(found), np.concatenate(columns)
