"""The probability of triples that are not on the shortlist, nearly all of which `sync` would never propose.

The ranker has seen only proposed candidates, and would be far too hopeful about the rest. So a second, small model
learns from a weighted sample of all pairs. Its features need no ranking of all entities, which makes it quick to ask.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import lightgbm
import numpy as np
from scipy.special import logsumexp

from rdfkge.evaluation.ranking import Scorer
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import among, distinct, from_columns, rows_by_group
from rdfkge.mining.applier import WORK_PER_ASKER
from rdfkge.mining.firing import noisy_or
from rdfkge.prediction.evidence import Embedded, Evidence
from rdfkge.prediction.sides import Side
from rdfkge.threads import side_by_side

_TRENDS = {"noisy_or": 1, "best_rule": 1, "is_loop": 0, "links": 0, "already_linked": 0} | {
    f"{end}_{name}": trend
    for end in ("asker", "answer")
    for name, trend in {"log_share": 1, "known_answers": 0, "plausibility": 1, "holders": 0}.items()
}
_USUAL_ANSWERS = 256
_MIN_PAIRS, _MAX_SAMPLE = 60, 12_000
_TREES = 150
_CACHED_ENTITIES = 10_000_000


class Describer:
    """It keeps arrays over all entities for the roles that it was last asked about."""

    def __init__(self, evidence: Evidence, embedded: Embedded | None) -> None:
        self._evidence, self._embedded = evidence, embedded
        # Not a method: that cycle would keep a rehearsal's rules and indexes until the next full collection.
        self.sides = lru_cache(max(2, _CACHED_ENTITIES // (1 + evidence.known.entity_count)))(evidence.sides)
        self._usual = cache(partial(_scorer_of_usual_answers, evidence, embedded))

    def describe(self, relation: int, links: Ids) -> Floats:
        """Of distinct links with this relation."""
        graph, known = self._evidence.graph, self._evidence.known
        role = graph.unique_role(relation)
        pairs = links[:, ::2][:, :: 1 if role == relation else -1]
        askers, queries = np.unique(pairs[:, 0], return_inverse=True)
        fired = np.empty((len(pairs), 2), np.float32)
        given = np.stack([queries, pairs[:, 1]], axis=1)
        found = self._evidence.applier.answer(askers, role, 0, given, work=WORK_PER_ASKER).columns
        fired[np.argsort(queries, kind="stable")] = np.stack([noisy_or(found), found[:, 0]], axis=1)
        columns = [
            *fired.T,
            pairs[:, 0] == pairs[:, 1],
            known.role_sizes[role],
            self._evidence.neighbourhood.linking(pairs),
        ]
        for side, entities, answers in zip(self.sides(role), pairs.T, pairs.T[::-1], strict=True):
            columns += [self._log_shares(side, entities, answers), side.known_answers[entities]]
            columns += [side.plausibility.of(entities)[0], graph.holder_counts[side.role]]
        return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)

    def _log_shares(self, side: Side, entities: Ids, answers: Ids) -> Floats:
        """Each answer's score, less the log of the summed exponentials of the role's commonest answers' scores."""
        if not self._embedded:
            return np.full(len(entities), np.nan)
        embedding = self._embedded.embedding
        askers, asker_of = np.unique(entities, return_inverse=True)
        totals = logsumexp(self._usual(side.role)(askers, np.full(len(askers), side.role)), axis=1)
        scores = embedding.paired_scores(embedding.points(entities), side.role, embedding.points(answers))
        usable = self._embedded.has_vector[entities] & self._embedded.has_vector[answers]
        return np.where(usable, scores.cpu().numpy() - totals[asker_of], np.nan)


def _scorer_of_usual_answers(evidence: Evidence, embedded: Embedded | None, role: int) -> Scorer:
    assert embedded
    uses = evidence.graph.fan_out(evidence.known.opposite(role))
    enough = np.union1d(np.flatnonzero(uses), np.arange(min(_USUAL_ANSWERS, len(uses))))
    usual = enough[np.argsort(-uses[enough], kind="stable")[:_USUAL_ANSWERS]]
    return embedded.embedding.scorer(usual, keeps_scratch=False)


@dataclass(frozen=True)
class Sample:
    """Of one rehearsal: hidden facts, and misses that stand for all pairs that are neither known nor hidden."""

    links: Ids
    features: Floats
    hits: Mask
    weights: Floats

    @classmethod
    def of(cls, evidence: Evidence, embedded: Embedded | None, hidden: Ids, proposed: Ids, limits: Ids) -> "Sample":
        """As many each of hidden facts, of proposed misses, of plausible pairs and of any pairs.

        By relation, the askers are those below `limits`.
        """
        graph, known = evidence.graph, evidence.known
        named, relations = np.flatnonzero(graph.is_named), np.flatnonzero(graph.is_head[: known.relation_count])
        shares = np.sqrt(known.role_sizes[relations]) / np.sqrt(known.role_sizes[relations]).sum()

        size = min(_MAX_SAMPLE, len(hidden))
        hidden_rows, proposed_rows = (rows_by_group(links[:, 1], len(limits)) for links in (hidden, proposed))

        def of_relation(place: int) -> Sample:
            relation, count = int(relations[place]), max(_MIN_PAIRS, int(size * shares[place]))
            random, describer = np.random.default_rng(relation), Describer(evidence, embedded)
            facts, listed = hidden[hidden_rows[relation]], proposed[proposed_rows[relation]]
            plausible = [side.plausible & graph.is_named for side in describer.sides(relation)]
            pools = [list(map(np.flatnonzero, plausible)), [named, named]]
            for ends in pools:
                asking = int(graph.unique_role(relation) != relation)
                ends[asking] = ends[asking][: np.searchsorted(ends[asking], limits[relation])]
            drawn = [random.permutation(listed)[:count]]
            drawn += [
                from_columns(random.choice(s, count), relation, random.choice(o, count))
                for s, o in pools
                if len(s) and len(o)
            ]
            misses = distinct(np.concatenate(drawn))
            misses = misses[
                ~among(misses, np.concatenate([facts, np.insert(graph.pairs(relation), 1, relation, axis=1)]))
            ]
            # A miss stands for the inverse of its chance to be drawn in any of the three ways.
            chances = [count / max(len(s) * len(o), 1) for s, o in pools]
            undrawn = np.exp(-chances[0] * (plausible[0][misses[:, 0]] & plausible[1][misses[:, 2]]) - chances[1])
            undrawn *= 1 - among(misses, listed) * min(1, count / max(len(listed), 1))
            kept = random.permutation(facts[graph.is_named[facts[:, ::2]].all(axis=1)])[:count]
            links, hits = np.concatenate([kept, misses]), np.arange(len(kept) + len(misses)) < len(kept)
            weights = np.concatenate([np.full(len(kept), max(1, len(facts) / count)), 1 / (1 - undrawn)])
            features = describer.describe(relation, links) if len(links) else np.empty((0, len(_TRENDS)), np.float32)
            return cls(links, features, hits, weights)

        return cls.joined(side_by_side(of_relation, range(len(relations) * bool(len(named)))))

    @classmethod
    def joined(cls, parts: Sequence["Sample"]) -> "Sample":
        none = np.empty((0, 3), np.int32), np.empty((0, len(_TRENDS)), np.float32), np.empty(0, bool), np.empty(0)
        return cls(*map(np.concatenate, zip(none, *(vars(part).values() for part in parts), strict=True)))

    def without(self, links: Ids) -> "Sample":
        kept = ~among(self.links, links)
        return Sample(*(column[kept] for column in vars(self).values()))


@dataclass(frozen=True)
class LongShots:
    trees: lightgbm.Booster | None
    base_log_odds: float

    @classmethod
    def fitted(cls, sample: Sample, seed: int) -> "LongShots":
        hits, misses = sample.weights[sample.hits].sum(), sample.weights[~sample.hits].sum()
        base = float(np.log((hits + 0.5) / (misses + 1)))
        if not hits or not misses:
            return cls(None, base)
        parameters = {
            "objective": "binary",
            "learning_rate": 0.12,
            "num_leaves": 12,
            "min_data_in_leaf": 50,
            "lambda_l2": 3.0,
            "max_delta_step": 4.0,
            "monotone_constraints": list(_TRENDS.values()),
            "max_bin": 63,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": seed,
            "verbosity": -1,
        }
        start = np.full(len(sample.hits), base)
        data = lightgbm.Dataset(sample.features, sample.hits, weight=sample.weights, init_score=start)
        return cls(lightgbm.train(parameters, data, _TREES), base)

    def log_odds(self, features: Floats) -> Floats:
        """Of being a hidden fact."""
        learned = self.trees.predict(features, raw_score=True, num_threads=1) if self.trees else np.zeros(len(features))
        return self.base_log_odds + np.asarray(learned)
