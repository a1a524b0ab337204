"""The ranker, the calibration and the shortlist as JSON fields and arrays."""

from typing import Any

import lightgbm
import numpy as np

from rdfkge.prediction.assessor import Assessed, Assessor, Shortlist
from rdfkge.prediction.calibration import Calibration
from rdfkge.prediction.completeness import Completeness
from rdfkge.prediction.long_shots import LongShots
from rdfkge.prediction.ranker import Ranker
from rdfkge.prediction.results import Quality

Fields = dict[str, Any]
Arrays = dict[str, np.ndarray]


def assessor_parts(assessor: Assessor, shortlist: Shortlist) -> tuple[Fields, Arrays]:
    ranker, calibration, completeness = assessor.ranker, assessor.calibration, assessor.calibration.completeness
    long_shots = assessor.long_shots
    fields = {
        "trees": [model.model_to_string() for model in ranker.models],
        "scatter": completeness.scatter,
        "lowest_listed": shortlist.lowest,
        "long_shot_trees": long_shots.trees and long_shots.trees.model_to_string(),
        "long_shot_log_odds": long_shots.base_log_odds,
        "quality": assessor.quality,
    }
    arrays = {
        "mostly_objects": ranker.mostly_objects,
        "usable_features": ranker.usable,
        "knots": calibration.knots,
        "log_shares": calibration.log_shares,
        "log_ceiling": completeness.log_ceiling,
        "trust": completeness.trust,
        "entity_codes": assessor.entity_codes,
        "relation_codes": assessor.relation_codes,
        "listed_reviewed": shortlist.confidence,
    }
    arrays |= {} if assessor.bars is None else {"rule_bars": assessor.bars}
    return fields, arrays | {f"listed_{name}": column for name, column in shortlist.assessed._asdict().items()}


def assessor_from(fields: Fields, arrays: Arrays) -> tuple[Assessor, Shortlist]:
    models = [lightgbm.Booster(model_str=trees) for trees in fields["trees"]]
    ranker = Ranker(models, arrays["mostly_objects"], arrays["usable_features"])
    completeness = Completeness(arrays["log_ceiling"], arrays["trust"], fields["scatter"])
    calibration = Calibration(arrays["knots"], arrays["log_shares"], completeness)
    trees = fields["long_shot_trees"] and lightgbm.Booster(model_str=fields["long_shot_trees"])
    long_shots = LongShots(trees, fields["long_shot_log_odds"])
    assessed = Assessed(*(arrays[f"listed_{name}"] for name in Assessed._fields))
    return (
        Assessor(
            ranker,
            calibration,
            long_shots,
            Quality(**fields["quality"]),
            arrays["entity_codes"],
            arrays["relation_codes"],
            arrays.get("rule_bars"),
        ),
        Shortlist(assessed, fields["lowest_listed"], arrays["listed_reviewed"]),
    )
