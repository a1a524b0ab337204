"""How well vectors tell the classes of each level of a taxonomy apart, after Jain et al. 2021."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import entr

from rdfkge.evaluation.taxonomy import Taxonomy
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.vectors import unit_rows

MIN_MEMBERS = 10
_MAX_MEMBERS, _MAX_CLASSES = 200, 50
_NEIGHBOURS = 5


@dataclass(frozen=True)
class Separation:
    level: int
    """0 for the classes with none above them."""
    classes: int
    entities: int
    f1: float
    """The mean over the classes, when an entity gets the commonest class among its five nearest."""
    f1_by_chance: float
    nmi: float
    """The normalised mutual information of the classes and as many k-means clusters."""


def class_separation(vectors: Floats, has_vector: Mask, taxonomy: Taxonomy, seed: int) -> list[Separation]:
    """A level counts the entities that are in just one of its largest classes."""
    units = unit_rows(vectors)
    members, results = taxonomy.members[np.flatnonzero(has_vector)], []
    for level in np.unique(taxonomy.depths).tolist():
        sizes = members.sum(axis=0) * (taxonomy.depths == level)
        own = members[:, np.argsort(-sizes, kind="stable")[: min(_MAX_CLASSES, np.sum(sizes >= MIN_MEMBERS))]].toarray()
        alone = (own > 0) & (own.sum(axis=1, keepdims=True) == 1)
        # Entities are numbered by hash, so the first ones are a random sample.
        groups = [np.flatnonzero(column)[:_MAX_MEMBERS] for column in alone.T]
        if len(groups := [group for group in groups if len(group) >= MIN_MEMBERS]) > 1:
            chosen = np.flatnonzero(has_vector)[np.concatenate(groups)]
            points, labels = units[chosen], np.repeat(np.arange(len(groups)), list(map(len, groups)))
            metrics = (
                _f1(labels, _votes(points, labels)),
                1 / len(groups),
                _nmi(labels, _clusters(points, labels, seed)),
            )
            results.append(Separation(level, len(groups), len(chosen), *(round(value, 6) for value in metrics)))
    return results


def _votes(points: Floats, labels: Ids) -> Ids:
    votes = np.zeros((len(points), labels[-1] + 1))
    for rows in np.array_split(np.arange(len(points)), 1 + len(points) // 1000):
        likeness = points[rows] @ points.T
        likeness[np.arange(len(rows)), rows] = -np.inf
        nearest = np.argpartition(-likeness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        # The likeness only breaks ties.
        np.add.at(votes, (rows[:, None], labels[nearest]), 100 + np.take_along_axis(likeness, nearest, axis=1))
    return votes.argmax(axis=1)


def _clusters(points: Floats, labels: Ids, seed: int) -> Ids:
    with warnings.catch_warnings(action="ignore"):  # an empty cluster only lowers the result
        return kmeans2(points, int(labels[-1]) + 1, 20, minit="++", seed=seed)[1]


def _confusion(labels: Ids, guesses: Ids) -> Floats:
    count = labels[-1] + 1
    return np.bincount(labels * count + guesses, minlength=count * count).reshape(count, count) / len(labels)


def _f1(labels: Ids, guesses: Ids) -> float:
    shares = _confusion(labels, guesses)
    return float(np.mean(2 * shares.diagonal() / (shares.sum(axis=0) + shares.sum(axis=1))))


def _nmi(labels: Ids, clusters: Ids) -> float:
    shares = _confusion(labels, clusters)
    separate = entr(shares.sum(axis=0)).sum() + entr(shares.sum(axis=1)).sum()
    return float(2 * (separate - entr(shares).sum()) / separate)
