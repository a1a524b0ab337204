"""Pair ranking (Wang et al. 2019). Nothing says which entities lack a fact: all of a relation's pairs compete."""

from dataclasses import dataclass

import numpy as np
import torch

from rdfkge.evaluation.ranking import Scorer, query_batches
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.terms import Floats, Ids
from rdfkge.graph.triples import among, among_first_of_group, from_columns
from rdfkge.threads import side_by_side

Scored = tuple[Ids, Floats]
"""Links, and scores that can be compared within a relation."""


@dataclass(frozen=True)
class PairRanking:
    k: int
    map_at_k: float
    hits_at_k: float
    """Both weigh a relation by its test links, up to k."""

    @classmethod
    def of(cls, scored: Scored, tests: Ids, left_out: Ids, k: int) -> "PairRanking":
        """`left_out` are the training and validation links."""
        links, _ = best_of_each_relation(*scored, left_out, k)
        hits, relations = among(links, tests), links[:, 1]
        firsts, found = np.searchsorted(relations, relations), np.append(0, np.cumsum(hits))
        precisions = (found[1:] - found[firsts]) / (np.arange(len(links)) - firsts + 1)
        possible = max(1, np.minimum(np.bincount(tests[~among(tests, left_out), 1]), k).sum())
        return cls(k, round(float(precisions[hits].sum() / possible), 6), round(float(hits.sum() / possible), 6))


def best_of_each_relation(links: Ids, scores: Floats, left_out: Ids, k: int) -> Scored:
    """By relation, and then the best first. Entities are numbered by hash, so ties fall at random."""
    is_new = ~among(links, left_out)
    links, scores = links[is_new], scores[is_new]
    order = np.lexsort((links[:, 2], links[:, 0], -scores, links[:, 1]))
    order = order[among_first_of_group(links[order, 1], k)]
    return links[order], scores[order]


def best_of_all_pairs(scorer: Scorer, relations: Ids, left_out: Adjacency, k: int) -> Scored:
    """At least the k best of each relation."""

    def best(piece: tuple[int, slice]) -> Scored:
        relation, subjects = piece[0], np.arange(piece[1].start, piece[1].stop)
        scores = scorer(subjects, np.full(len(subjects), relation))
        scores[left_out.answers(subjects, relation)] = -np.inf
        rows = np.argsort(-scores.max(axis=1), kind="stable")[:k]
        top = torch.from_numpy(scores[rows]).flatten().topk(min(k, len(rows) * scores.shape[1]))
        places, objects = np.divmod(top.indices.numpy(), scores.shape[1])
        return from_columns(subjects[rows[places]], relation, objects), top.values.numpy()

    batches = query_batches(left_out.entity_count, left_out)
    return joined(side_by_side(best, [(relation, rows) for relation in relations.tolist() for rows in batches]))


def joined(parts: list[Scored]) -> Scored:
    links, scores = map(np.concatenate, zip(*parts, strict=True))
    return links, scores
