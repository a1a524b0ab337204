"""Candidates as rows of numbers for a ranker."""

from typing import NamedTuple

import numpy as np
import torch

from rdfkge.graph.terms import Floats, Ids
from rdfkge.mining import firing
from rdfkge.prediction.candidates import Proposal
from rdfkge.prediction.evidence import Embedded, Evidence
from rdfkge.prediction.sides import Side
from rdfkge.threads import slices


class Feature(NamedTuple):
    trend: int = 0
    """1 if more of it never makes a fact less likely, -1 if never more. So the accidents of hiding are not learned."""
    counted: bool = False
    """It grows with the share of the facts that is visible."""
    identifying: bool = False
    """In a small graph it gives away which entity or relation this is."""
    embedded: bool = False
    """It is NaN without a vector for both ends."""


_SCORE, _SHARE, _COUNT = Feature(1, embedded=True), Feature(1, counted=True), Feature(counted=True)
_OF_THE_PAIR = {
    "promise": _SCORE,
    "cosine": Feature(embedded=True),
    "both_scores": _SCORE,
    "both_log_shares": _SCORE,
    "already_linked": Feature(),
    "is_loop": Feature(),
    "shared_neighbours": _COUNT,
    "adamic_adar": _COUNT,
    "lowest_gap_ratio": Feature(1),
    "gap_ratio": Feature(1),
    "negative_rule": Feature(-1),
    "noisy_or": _SHARE,
    "noisy_or_lead": Feature(1),
    **dict.fromkeys(firing.COLUMNS, _SHARE),
}
_OF_EACH_END = {
    "score": _SCORE,
    "log_share": _SCORE,
    "lead": _SCORE,
    "above_known_answers": _SCORE,
    "highest_likeness": _SCORE,
    "mean_likeness": _SCORE,
    "spectral_score": Feature(1),
    "known_answers": _COUNT,
    "degree": Feature(counted=True, identifying=True),
    "highest_plausibility": _SHARE,
    "lowest_plausibility": _SHARE,
    "usual_answers": Feature(counted=True, identifying=True),
}
_ENDS = "asker", "answer"
FEATURES = _OF_THE_PAIR | {f"{end}_{name}": kind for end in _ENDS for name, kind in _OF_EACH_END.items()}
"""The columns, in order."""
COLUMN = {name: number for number, name in enumerate(FEATURES)}
EMBEDDED = np.array([feature.embedded for feature in FEATURES.values()])
_PAIRS_AT_ONCE = 2048
_LARGEST = float(np.finfo(np.float16).max)


def describe(evidence: Evidence, embedded: Embedded | None, proposal: Proposal) -> Floats:
    """In float16, which is finer than a ranker's bins."""
    pairs, role = proposal.pairs, proposal.sides[0].role
    features = np.full((len(FEATURES), len(pairs)), np.nan, np.float16)
    if not len(pairs):
        return features.T

    def put(columns: dict[str, np.ndarray], prefix: str = "") -> None:
        for name, column in columns.items():
            features[COLUMN[prefix + name]] = np.clip(column, -_LARGEST, _LARGEST)

    shared_neighbours, adamic_adar = evidence.neighbourhood.shared_neighbours(pairs).T
    lowest_gap_ratio, gap_ratio = evidence.value_gaps.log_ratios(role, pairs)
    noisy_or = firing.noisy_or(proposal.fired[:, : firing.TOP].astype(np.float32))
    put(dict(zip(firing.COLUMNS, proposal.fired.T, strict=True)))
    put(
        {
            "already_linked": evidence.neighbourhood.linking(pairs),
            "is_loop": pairs[:, 0] == pairs[:, 1],
            "shared_neighbours": shared_neighbours,
            "adamic_adar": adamic_adar,
            "lowest_gap_ratio": lowest_gap_ratio,
            "gap_ratio": gap_ratio,
            "negative_rule": evidence.applier.against(role, pairs)[0],
            "noisy_or": noisy_or,
            "noisy_or_lead": lead_in_query(pairs[:, 0], noisy_or),
        }
    )
    for end, side in enumerate(proposal.sides):
        put(_counted_from(evidence, side, pairs[:, end], pairs[:, 1 - end]), f"{_ENDS[end]}_")
    if embedded:
        parts = [_scores(embedded, proposal.sides, pairs[rows]) for rows in slices(len(pairs), _PAIRS_AT_ONCE)]
        *scores, cosine = np.concatenate(parts).T
        ends = list(zip(proposal.sides, pairs.T, pairs.T[::-1], scores, strict=True))
        for prefix, seen in zip(_ENDS, ends, strict=True):
            put(_scored_from(evidence, embedded, *seen), f"{prefix}_")
        put(
            {
                "promise": np.fmax(*(side.promise(entities, score) for side, entities, _, score in ends)),
                "cosine": cosine,
                "both_scores": scores[0] + scores[1],
                "both_log_shares": np.add(*(score - side.log_total[entities] for side, entities, _, score in ends)),
            }
        )
        features[np.ix_(EMBEDDED, ~embedded.has_vector[pairs].all(axis=1))] = np.nan
    return np.ascontiguousarray(features.T)


def lead_in_query(askers: Ids, values: Floats) -> Floats:
    """Over the best other answer of the same asker, or over 0. The askers are in order."""
    changes = np.diff(askers, prepend=-1) != 0
    starts, query = np.flatnonzero(changes), np.cumsum(changes) - 1
    best = np.maximum.reduceat(values, starts)[query]
    is_best = values == best
    is_best &= np.add.reduceat(is_best, starts, dtype=np.int32)[query] == 1
    return values - np.where(is_best, np.maximum.reduceat(np.where(is_best, 0, values), starts)[query], best)


def _scores(embedded: Embedded, sides: tuple[Side, Side], pairs: Ids) -> Floats:
    """Columns: forwards, backwards, and the cosine of the two ends."""
    embedding, dot = embedded.embedding, torch.linalg.vecdot
    askers, answers = map(embedding.points, pairs.T)
    columns = [
        embedding.paired_scores(askers, sides[0].role, answers),
        embedding.paired_scores(answers, sides[1].role, askers),
        dot(askers, answers) / (askers.norm(dim=1) * answers.norm(dim=1)),
    ]
    return torch.stack(columns, dim=1).cpu().numpy()


def _counted_from(evidence: Evidence, side: Side, entities: Ids, answers: Ids) -> dict[str, np.ndarray]:
    highest, lowest = side.plausibility.of(entities)
    return {
        "spectral_score": evidence.spectral_scores(entities, side.role, answers),
        "known_answers": side.known_answers[entities],
        "degree": evidence.known.degrees[entities],
        "highest_plausibility": highest,
        "lowest_plausibility": lowest,
        "usual_answers": np.array(side.usual_answers),
    }


def _scored_from(
    evidence: Evidence, embedded: Embedded, side: Side, entities: Ids, answers: Ids, scores: Floats
) -> dict[str, np.ndarray]:
    second = np.maximum(side.second[entities], scores - 20)
    highest_likeness, mean_likeness = evidence.neighbourhood.likeness(
        embedded.directions, entities, side.role, answers
    ).T
    return {
        "score": scores,
        "log_share": scores - side.log_total[entities],
        "lead": scores - np.where(side.best_answer[entities] == answers, second, side.best[entities]),
        "above_known_answers": scores - side.known_mean[entities],
        "highest_likeness": highest_likeness,
        "mean_likeness": mean_likeness,
    }
