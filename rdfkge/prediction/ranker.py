"""Learning which candidates are hidden facts."""

from dataclasses import dataclass, replace

import lightgbm
import numpy as np

from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.prediction.features import COLUMN, EMBEDDED, FEATURES
from rdfkge.threads import side_by_side, slices

_FOLDS = 4
_TREES = 160
_FEW_REHEARSALS = 4
_UNSAMPLED_PER_HIT = 4
_MAX_ROWS = 400_000
_WITHOUT_VECTORS = 0.1
"""This share of the rows is also learned without the embedding's columns, for entities that have no vector."""
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Candidates:
    links: Ids
    features: Floats

    @classmethod
    def joined(cls, parts: list["Candidates"]) -> "Candidates":
        parts = [cls(np.empty((0, 3), np.int32), np.empty((0, len(FEATURES)), np.float16)), *parts]
        return cls(np.concatenate([part.links for part in parts]), np.concatenate([part.features for part in parts]))


@dataclass(frozen=True)
class Ranker:
    """Gradient-boosted trees, cross-fitted by entity.

    A fact that the graph really lacks is a miss in every rehearsal. So each candidate is scored by the one model
    that never saw it or its siblings, and cannot have learned that miss by heart.
    """

    models: list[lightgbm.Booster]
    mostly_objects: Ids
    """The relations whose folds go by the object."""
    usable: Mask
    """By column."""

    @classmethod
    def fitted(cls, candidates: Candidates, hidden: Mask, rehearsals: int, seed: int, room: float = 1) -> "Ranker":
        chance = _chance_of_keeping(candidates.features, hidden, _MAX_ROWS * room**0.5)
        random = np.random.default_rng(seed)
        kept = np.flatnonzero(random.random(len(chance)) < chance)
        # After many rehearsals of one graph, trees would learn where its own gaps are, and take those for false.
        identifying = np.array([*(feature.identifying for feature in FEATURES.values()), True])
        usable = ~(identifying & (rehearsals > _FEW_REHEARSALS))
        unfitted = cls([], _relations_with_more_objects(candidates.links), usable)
        bare = kept[random.random(len(kept)) < _WITHOUT_VECTORS]
        rows = np.concatenate([kept, bare])
        table = unfitted._table(candidates, rows)
        table[len(kept) :, np.flatnonzero(EMBEDDED)] = np.nan
        parameters = {
            "objective": "binary",
            "learning_rate": 0.06 if rehearsals > _FEW_REHEARSALS else 0.1,
            "num_leaves": int(np.clip(np.count_nonzero(hidden[kept]) / (100 * rehearsals**0.8), 6, 64)),
            # The same misses come back in every rehearsal, so a leaf needs that many times the rows.
            "min_data_in_leaf": min(40 * rehearsals, max(10, len(kept) // 40)),
            "lambda_l2": min(10.0 * rehearsals, hidden.sum() / 30),
            "monotone_constraints": [*(feature.trend for feature in FEATURES.values()), 0],
            "feature_fraction": 0.4,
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
            others = unfitted._fold(candidates.links[rows]) != fold
            others |= not others.any()
            weight, relation_column = 1 / chance[rows[others]], [len(FEATURES)]
            data = lightgbm.Dataset(
                table[others], hidden[rows[others]], weight=weight, categorical_feature=relation_column
            )
            return lightgbm.train(parameters, data, _TREES)

        return replace(unfitted, models=side_by_side(fit, range(_FOLDS)))

    def log_odds(self, candidates: Candidates, visible_share: float = 1) -> Floats:
        """With the counts that they would have if only this share of the facts were visible, as in a rehearsal."""
        result, folds = np.empty(len(candidates.links)), self._fold(candidates.links)
        factors = np.array([*(visible_share if feature.counted else 1 for feature in FEATURES.values()), 1], np.float32)

        def score(fold: int) -> None:
            own = np.flatnonzero(folds == fold)
            for rows in (own[part] for part in slices(len(own), _ROWS_AT_ONCE)):
                table = self._table(candidates, rows) * factors
                result[rows] = self.models[fold].predict(table, raw_score=True, num_threads=1)

        # Smaller parts come from threads that already work side by side.
        list((side_by_side if len(folds) > _ROWS_AT_ONCE else map)(score, range(_FOLDS)))
        return result

    def _table(self, candidates: Candidates, rows: Ids) -> Floats:
        """The features, and the relation."""
        columns = [candidates.features[rows], candidates.links[rows, 1:2]]
        return np.concatenate(columns, axis=1, dtype=np.float32, casting="unsafe") * self.usable

    def _fold(self, links: Ids) -> Ids:
        return np.where(np.isin(links[:, 1], self.mostly_objects), links[:, 2], links[:, 0]) % _FOLDS


def _relations_with_more_objects(links: Ids) -> Ids:
    """Than subjects. The folds go by the more varied end, since a few hubs would not spread over them."""
    relations, size = links[:, 1].astype(np.int64), int(links.max()) + 1
    subjects, objects = (np.bincount(np.unique(relations * size + links[:, end]) // size) for end in (0, 2))
    return np.flatnonzero(objects > subjects)


def _chance_of_keeping(features: Floats, hidden: Mask, most: float) -> Floats:
    """Most misses are obvious and teach little, so those are sampled, and weighted to stand for the rest."""
    hits = np.count_nonzero(hidden)
    standing = np.full(len(hidden), np.inf)
    for name in ("promise", "noisy_or"):
        column = features[:, COLUMN[name]].astype(np.float32)
        best_first = np.argsort(-column, kind="stable")[
            : np.count_nonzero(column > (0 if name == "noisy_or" else -np.inf))
        ]
        standing[best_first] = np.minimum(standing[best_first], np.arange(1, len(best_first) + 1))
    chance = np.where(hidden, 1, np.clip(_UNSAMPLED_PER_HIT * hits / standing, 0.05, 1))
    return chance * min(1, most / chance.sum())
