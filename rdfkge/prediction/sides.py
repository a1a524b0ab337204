"""One end of a relation: who plausibly stands there, and how the embedding answers each one's query."""

from functools import cache, partial

import numpy as np

from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.search import search_in
from rdfkge.graph.terms import Floats, Ids
from rdfkge.mining.applier import NO_PAIRS
from rdfkge.mining.index import RuleGraph
from rdfkge.prediction.profiles import Plausibility, Profiles
from rdfkge.threads import slices


class Side:
    """The arrays are by entity. Those of scores are NaN until it has been ranked."""

    def __init__(self, graph: RuleGraph, profiles: Profiles, role: int) -> None:
        self.role, self._known = role, graph.known
        self.known_answers = graph.fan_out(role)
        self.usual_answers = graph.known.role_sizes[role] / max(graph.holder_counts[role], 1)
        self._several = (np.count_nonzero(self.known_answers > 1) + 0.1) / (graph.holder_counts[role] + 1)
        self.plausibility = Plausibility(profiles, role, self.known_answers > 0)
        self.plausible = self.plausibility.plausible()
        self.log_total, self.known_mean, self.best, self.second = np.full((4, len(self.plausible)), np.nan, np.float32)
        """Log of the sum of exp(score) over new answers; the mean score of the known ones; the two best new ones'."""
        self.best_answer = np.full(len(self.plausible), -1, np.int32)

    def expected_missing(self, entities: Ids) -> Floats:
        """Roughly, up to a factor: an entity that has many values lacks more of them."""
        counts = self.known_answers[entities]
        return np.where(counts > 0, counts * self._several, self.plausibility.of(entities)[0] + 1e-4)

    def promise(self, entities: Ids, scores: Floats) -> Floats:
        """A rough log of the chance that answers with these scores are missing."""
        return scores - self.log_total[entities] + np.log(self.expected_missing(entities))

    def look_in(self, embedding: Embedding, pool: Ids, may_approximate: bool = False) -> None:
        """Says where `rank` finds answers."""
        self._pool, self._search = pool, cache(partial(search_in, embedding, pool, may_approximate))

    def rank(self, entities: Ids, wanted: Ids | int = 2) -> tuple[Ids, Floats]:
        """For each entity its `wanted` best new answers in the pool, as (entity, answer), with their scores."""
        pool, known, pairs, scores = self._pool, self._known, [NO_PAIRS], [np.empty(0, np.float32)]
        if not len(entities) or not len(pool):
            return pairs[0], scores[0]
        search, wanted = self._search(), np.full(len(entities), wanted, np.int32)
        place_of = np.full(known.entity_count, -1, np.int32)
        place_of[pool] = np.arange(len(pool))
        for rows in slices(len(entities), search.queries_at_once):
            asking = entities[rows]
            queries, stated = known.answers(asking, self.role)
            queries, stated = queries[place_of[stated] >= 0], stated[place_of[stated] >= 0]
            loops = np.flatnonzero((place_of[asking] >= 0) & ~known.has_loops[self.role])
            barred = np.concatenate([queries, loops]), place_of[np.concatenate([stated, asking[loops]])]
            found = search.best(asking, self.role, wanted[rows], barred)
            with np.errstate(invalid="ignore"):
                sums = np.bincount(queries, found.barred_scores[: len(queries)], len(asking))
                self.known_mean[asking] = sums / np.bincount(queries, minlength=len(asking))
            self.best[asking], self.second[asking] = found.scores[:, 0], found.scores[:, 1]
            self.log_total[asking], self.best_answer[asking] = found.log_totals, pool[found.places[:, 0]]
            queries, columns = np.nonzero(found.places >= 0)
            pairs.append(np.stack([asking[queries], pool[found.places[queries, columns]]], axis=1, dtype=np.int32))
            scores.append(found.scores[queries, columns])
        return np.concatenate(pairs), np.concatenate(scores)

    def rank_the_rest(self, entities: Ids) -> None:
        self.rank(np.unique(entities[self.best_answer[entities] < 0]))
