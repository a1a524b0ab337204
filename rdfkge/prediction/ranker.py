"""Learning which candidates are hidden facts."""

import lightgbm
import numpy as np

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.prediction.features import FEATURES, PROMISE_COLUMN, RELATION_COLUMN, Candidates
from rdfkge.threads import side_by_side

_FOLDS = 4
_TREES = 160
_FEW_REHEARSALS = 4
_UNSAMPLED_PER_HIT = 4
_MAX_ROWS = 400_000


class Ranker:
    """Gradient-boosted trees, cross-fitted by entity.

    A fact that the graph really lacks is a miss in every rehearsal. So each candidate is scored by the one model
    that never saw it or its siblings, and cannot have learned that miss by heart.
    """

    def __init__(self, candidates: Candidates, hidden: Mask, rehearsals: int, seed: int) -> None:
        self._mostly_objects = _relations_with_more_objects(candidates.links)
        chance = _chance_of_keeping(candidates.features[:, PROMISE_COLUMN], hidden)
        kept = np.flatnonzero(np.random.default_rng(seed).random(len(chance)) < chance)
        # After many rehearsals of one graph, trees would learn where its own gaps are, and take those for false.
        usable = [not (feature.identifying and rehearsals > _FEW_REHEARSALS) for feature in FEATURES.values()]
        parameters = {
            "objective": "binary",
            "learning_rate": 0.06,
            "num_leaves": int(np.clip(np.count_nonzero(hidden[kept]) / (200 * rehearsals**0.5), 6, 48)),
            # The same misses come back in every rehearsal, so a leaf needs that many times the rows.
            "min_data_in_leaf": min(40 * rehearsals, max(10, len(kept) // 40)),
            "lambda_l2": min(10.0 * rehearsals, hidden.sum() / 30),
            "monotone_constraints": [int(feature.rising) for feature in FEATURES.values()],
            "feature_fraction": 0.6,
            "max_bin": 63,
            "max_delta_step": 4.0,
            "cat_smooth": 30,
            "min_data_per_group": 50,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": seed,
            "verbosity": -1,
        }

        def fit(fold: int) -> lightgbm.Booster:
            rows = kept[self._fold(candidates.links[kept]) != fold]
            rows = rows if len(rows) else kept
            data = lightgbm.Dataset(
                candidates.features[rows] * usable,
                hidden[rows],
                weight=1 / chance[rows],
                categorical_feature=[RELATION_COLUMN],
            )
            return lightgbm.train(parameters, data, _TREES)

        self._models = side_by_side(fit, range(_FOLDS))

    def log_odds(self, candidates: Candidates) -> Floats:
        result, folds = np.empty(len(candidates.links)), self._fold(candidates.links)

        def score(fold: int) -> None:
            if len(rows := np.flatnonzero(folds == fold)):
                result[rows] = self._models[fold].predict(candidates.features[rows], raw_score=True, num_threads=1)

        side_by_side(score, range(_FOLDS))
        return result

    def _fold(self, links: Ids) -> Ids:
        return np.where(np.isin(links[:, 1], self._mostly_objects), links[:, 2], links[:, 0]) % _FOLDS


def _relations_with_more_objects(links: Ids) -> Ids:
    """Than subjects. The folds go by the more varied end, since a few hubs would not spread over them."""
    relations, size = links[:, 1].astype(np.int64), int(links.max()) + 1
    subjects, objects = (np.bincount(np.unique(relations * size + links[:, end]) // size) for end in (0, 2))
    return np.flatnonzero(objects > subjects)


def _chance_of_keeping(promise: Floats, hidden: Mask) -> Floats:
    """Most misses are obvious and teach little, so those are sampled, and weighted to stand for the rest."""
    hits = np.count_nonzero(hidden)
    standing = np.empty(len(promise))
    standing[np.argsort(-promise, kind="stable")] = np.arange(1, len(promise) + 1)
    chance = np.where(hidden, 1, np.clip(_UNSAMPLED_PER_HIT * hits / standing, 0.05, 1))
    return chance * min(1, _MAX_ROWS / chance.sum())
