"""How much each source fact looks like an error, judged by rules and an embedding that never saw it."""

import numpy as np

from rdfkge.graph.adjacency import as_links, both_directions
from rdfkge.graph.terms import Floats, Ids
from rdfkge.graph.triples import among, distinct, positions
from rdfkge.mining.index import RuleGraph
from rdfkge.prediction.candidates import propose_given
from rdfkge.prediction.evidence import Embedded, Evidence
from rdfkge.prediction.examining import MIN_LINKS
from rdfkge.prediction.features import COLUMN, describe
from rdfkge.prediction.hiding import Knowledge
from rdfkge.prediction.learning import Learner
from rdfkge.prediction.ranker import Candidates, Ranker
from rdfkge.threads import side_by_side

ERROR_RATE = 0.01
"""The share of the source's links that is taken to be wrong."""
_MAX_DOUBT = 0.99


def doubts(knowledge: Knowledge, learner: Learner) -> Floats:
    """By stated link. The ranker learns to tell hidden facts from the same with an end replaced by one of its type."""
    stated, random = knowledge.links.stated, np.random.default_rng(learner.seed)
    result, parts = np.full(len(stated), ERROR_RATE), []
    for split, embedded in learner.folds():
        facts = split.held_out[among(split.held_out, stated)]
        links = np.concatenate([facts, _corrupted(facts, knowledge.graph, random)])
        parts += _described(Evidence(learner.rules_of(split.graph(), embedded)), embedded, links)
    judged = Candidates.joined(parts)
    places = positions(judged.links, stated)
    is_fact = places >= 0
    if is_fact.all() or not is_fact.any():
        return result
    log_odds = Ranker.fitted(judged, is_fact, 1, learner.seed).log_odds(judged)[is_fact]
    # The odds compare the source, errors included, with errors alone. So their inverse is in step with the doubt.
    ratio = np.exp(-log_odds) * is_fact.sum() / (~is_fact).sum()
    result[places[is_fact]] = np.minimum(ERROR_RATE * ratio, _MAX_DOUBT)
    return result


def _corrupted(facts: Ids, graph: RuleGraph, random: np.random.Generator) -> Ids:
    """The new end has that place in some other link. Half are drawn by how often, and half evenly."""
    count = graph.known.relation_count
    edges = both_directions(facts, count)[np.arange(len(facts)) + len(facts) * random.integers(2, size=len(facts))]
    for role in np.unique(edges[:, 1]).tolist():
        rows, uses = np.flatnonzero(edges[:, 1] == role), graph.fan_out(graph.known.opposite(role))
        edges[rows, 2] = random.choice(len(uses), len(rows), p=(uses / uses.sum() + (uses > 0) / (uses > 0).sum()) / 2)
    links = distinct(as_links(edges, count).astype(facts.dtype))
    return links[~among(links, graph.links.all)]


def _described(evidence: Evidence, embedded: Embedded | None, links: Ids) -> list[Candidates]:
    def of_relation(relation: int) -> Candidates:
        role = evidence.graph.unique_role(relation)
        direction = 1 if role == relation else -1
        proposal = propose_given(evidence, embedded, role, links[links[:, 1] == relation, ::2][:, ::direction])
        features = describe(evidence, embedded, proposal)
        features[:, COLUMN["noisy_or_lead"]] = np.nan  # it would compare a fact with its own corruption
        return Candidates(np.insert(proposal.pairs[:, ::direction], 1, relation, axis=1), features)

    relations = np.unique(links[:, 1])
    return side_by_side(of_relation, relations[evidence.known.role_sizes[relations] >= MIN_LINKS].tolist())
