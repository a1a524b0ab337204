from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rdfkge.commands.inputs import check_learning
from rdfkge.commands.splits import read_benchmark
from rdfkge.errors import InputError
from rdfkge.evaluation.breakdown import Breakdown
from rdfkge.evaluation.ranking import Metrics, Scorer, best_new_answers, rank_bounds, with_ties
from rdfkge.graph.adjacency import Adjacency, as_links, both_directions
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import among
from rdfkge.prediction.fusion import Predictor
from rdfkge.prediction.hiding import Knowledge
from rdfkge.progress import Stopwatch, log
from rdfkge.schema.consistency import has_constraints, opposing_facts
from rdfkge.settings import TIES, Learning, Reading, group_options, refuse_unknown
from rdfkge.stores.places import Place, describe

_MAX_CHECKED_QUERIES = 4000


@dataclass(frozen=True)
class EvaluateResult(Metrics):
    predictor: str
    test_triples: int
    """Each is ranked for its subject and for its object, even if training never saw them."""
    test_triples_known: int
    """Those that the training data states or entails. They flatter the result."""
    mrr_not_known: float | None
    """Of the other test triples, if there are any."""
    test_triples_seen: int
    """Those whose two entities are in the training data. Many papers count only these."""
    mrr_seen: float | None
    inconsistent_at_10: float | None
    """The share of the ten best new answers that the ontology contradicts. None if it forbids nothing."""
    ties: str
    tied_share: float
    """Of the answers, those whose score another entity has too."""
    breakdown: Breakdown
    accuracy: float | None
    """Of telling the test triples from the false ones, if those are given."""
    f1: float | None
    rules: int
    epochs: int
    training_triples_per_second: int
    ranking_queries_per_second: int
    seconds: dict[str, float]


def evaluate(
    train: Place,
    valid: Place,
    test: Place,
    valid_negatives: Place = None,
    test_negatives: Place = None,
    already_linked: bool = True,
    ties: str | None = None,
    **options: Any,
) -> EvaluateResult:
    """Learn from `train`, stop early and fit the ranker on `valid`, and rank `test`, filtering the facts of all three.

    With false triples for both `valid` and `test`, it also classifies. Without `already_linked`, the ranker cannot see
    whether a pair is linked in another way. `options` are the fields of `Reading` and `Learning` in `rdfkge.settings`.
    """
    reading, learning = group_options(options, Reading, Learning)
    check_learning(learning)
    refuse_unknown([ties := (ties or TIES[0]).lower()], TIES, "tie rule")
    negatives = [place for place in (valid_negatives, test_negatives) if place is not None]
    if len(negatives) == 1:
        raise InputError("classification needs both --valid-negatives, to learn from, and --test-negatives")
    files, watch = [train, valid, test, *negatives], Stopwatch()
    benchmark = read_benchmark(files, reading, watch)
    data, everything, training = benchmark.data, benchmark.everything, benchmark.training
    with watch.stage("reason"):
        knowledge = Knowledge(benchmark.seen, training, learning.seed, benchmark.given.soft, data)
    _, validation, tests, *false = benchmark.links
    for place, part, usable in list(zip(files, benchmark.triples, benchmark.links, strict=True))[2::2]:
        if left_out := len(part) - len(usable):
            log.warning(
                "%d triples of %s are no links between known entities, and are left out.", left_out, describe(place)
            )

    predictor = Predictor(knowledge, validation, learning, already_linked, watch)
    with watch.stage("filter"):
        known = Adjacency(data.of(everything).all, *knowledge.vocabulary.sizes)
    with watch.stage("rank"):
        scorer = predictor.scorer(tests)
        bounds = rank_bounds(scorer, tests, known)
    ranks, texts = with_ties(bounds, ties, learning.seed), knowledge.source.terms.texts
    names = [texts[term][1:-1] for term in knowledge.vocabulary.relations.tolist()]
    is_known, inconsistent = among(tests, knowledge.links.all), None
    is_seen = np.logical_and(*np.isin(tests[:, ::2], knowledge.links.all[:, ::2]).T)
    if has_constraints(training):
        with watch.stage("check"):
            inconsistent = _inconsistent_share(scorer, tests, knowledge)
    accuracy = f1 = None
    if false:
        with watch.stage("classify"):
            accuracy, f1 = _classification(predictor, tests, *false)
    return EvaluateResult(
        **asdict(Metrics.of(ranks)),
        predictor=learning.predictor,
        test_triples=len(tests),
        test_triples_known=int(is_known.sum()),
        mrr_not_known=_mrr_of(ranks, ~is_known),
        test_triples_seen=int(is_seen.sum()),
        mrr_seen=_mrr_of(ranks, is_seen),
        inconsistent_at_10=inconsistent,
        ties=f"{ties} rank",
        tied_share=round(float(np.mean(bounds[:, 0] < bounds[:, 1])), 6),
        breakdown=Breakdown.of(ranks, tests, knowledge.graph.known, names),
        accuracy=accuracy,
        f1=f1,
        rules=len(predictor.rules),
        epochs=predictor.course.epochs,
        training_triples_per_second=round(predictor.course.links_seen / (predictor.course.seconds_in_steps or 1)),
        ranking_queries_per_second=round(len(ranks) / max(watch.seconds["rank"], 1e-3)),
        seconds=watch.seconds,
    )


def _mrr_of(ranks: Floats, chosen: Mask) -> float | None:
    return Metrics.of(ranks[np.tile(chosen, 2)]).mrr if chosen.any() else None


def _inconsistent_share(scorer: Scorer, tests: Ids, knowledge: Knowledge) -> float:
    known = knowledge.graph.known
    queries = np.unique(both_directions(tests, known.relation_count)[:, :2], axis=0)
    edges = best_new_answers(scorer, queries[:: 1 + len(queries) // _MAX_CHECKED_QUERIES], known, 10)
    causes = opposing_facts(knowledge.closure, knowledge.vocabulary.decode(as_links(edges, known.relation_count)))
    return round(sum(facts is not None for facts in causes) / max(len(causes), 1), 6)


def _classification(predictor: Predictor, tests: Ids, false_examples: Ids, false_tests: Ids) -> tuple[float, float]:
    on_true, on_false = np.split(predictor.classify(false_examples, np.concatenate([tests, false_tests])), [len(tests)])
    hits, mistakes = int(on_true.sum()), int((~on_true).sum() + on_false.sum())
    return round(1 - mistakes / (len(tests) + len(false_tests)), 6), round(2 * hits / (2 * hits + mistakes), 6)
