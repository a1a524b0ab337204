from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rdfkge.commands.inputs import check_learning
from rdfkge.commands.protocols import Degraded, Examination
from rdfkge.commands.splits import read_benchmark
from rdfkge.errors import InputError
from rdfkge.evaluation.breakdown import Breakdown
from rdfkge.evaluation.classification import Classification
from rdfkge.evaluation.pairs import PairRanking
from rdfkge.evaluation.ranking import Metrics, Scorer, best_new_answers, rank_bounds, with_ties
from rdfkge.evaluation.reliability_plot import draw_reliability
from rdfkge.evaluation.separation import Separation
from rdfkge.files import require_writable
from rdfkge.graph.adjacency import as_links, both_directions
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import among
from rdfkge.pictures import picture_path
from rdfkge.prediction.hiding import Knowledge
from rdfkge.progress import Stopwatch, log
from rdfkge.schema.consistency import has_constraints, opposing_facts
from rdfkge.settings import Learning, Protocols, Reading, group_options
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
    f1: float | None
    """These two repeat those of `classification`."""
    classification: Classification | None
    """Of the test triples and the false ones, if those are given. The next four are made on request."""
    careful: Classification | None
    pairs: PairRanking | None
    separation: list[Separation] | None
    degraded: list[Degraded] | None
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
    **options: Any,
) -> EvaluateResult:
    """Learn from `train`, stop early and fit the ranker on `valid`, and rank `test`, filtering the facts of all three.

    With false triples for both `valid` and `test`, it also classifies.
    `options` are the fields of `Reading`, `Learning` and `Protocols` in `rdfkge.settings`.
    """
    reading, learning, protocols = group_options(options, Reading, Learning, Protocols)
    negatives = [place for place in (valid_negatives, test_negatives) if place is not None]
    _check_options(learning, protocols, len(negatives))
    files, watch = [train, valid, test, *negatives], Stopwatch()
    benchmark = read_benchmark(files, reading, watch, protocols.types)
    _, validation, tests, *false = benchmark.links
    for place, part, usable in list(zip(files, benchmark.triples, benchmark.links, strict=True))[2::2]:
        if left_out := len(part) - len(usable):
            log.warning(
                "%d triples of %s are no links between known entities, and are left out.", left_out, describe(place)
            )

    exam = Examination(benchmark, learning, protocols, watch)
    knowledge, predictor = exam.knowledge, exam.predictor
    with watch.stage("rank"):
        scorer = predictor.scorer(tests)
        bounds = rank_bounds(scorer, tests, exam.known)
    ranks, texts = with_ties(bounds, protocols.ties, learning.seed), knowledge.source.terms.texts
    names = [texts[term][1:-1] for term in knowledge.vocabulary.relations.tolist()]
    is_known = among(tests, knowledge.links.all)
    is_seen = np.logical_and(*np.isin(tests[:, ::2], knowledge.links.all[:, ::2]).T)

    def stage[T](name: str, wanted: object, measure: Callable[[], T]) -> T | None:
        if not wanted:
            return None
        with watch.stage(name):
            return measure()

    given = stage("classify", false, lambda: exam.classification(validation, false[0], tests, false[1]))
    careful = stage("classify", protocols.careful, exam.careful)
    if protocols.reliability:
        curves = {name: own for name, own in (("given negatives", given), ("careful negatives", careful)) if own}
        draw_reliability(curves, picture_path(protocols.reliability, "reliability"))
    return EvaluateResult(
        **asdict(Metrics.of(ranks)),
        predictor=learning.predictor,
        test_triples=len(tests),
        test_triples_known=int(is_known.sum()),
        mrr_not_known=_mrr_of(ranks, ~is_known),
        test_triples_seen=int(is_seen.sum()),
        mrr_seen=_mrr_of(ranks, is_seen),
        inconsistent_at_10=stage(
            "check", has_constraints(knowledge.closure), lambda: _inconsistent_share(scorer, tests, knowledge)
        ),
        ties=f"{protocols.ties} rank",
        tied_share=round(float(np.mean(bounds[:, 0] < bounds[:, 1])), 6),
        breakdown=Breakdown.of(ranks, tests, knowledge.graph.known, names),
        accuracy=given.accuracy if given else None,
        f1=given.f1 if given else None,
        classification=given,
        careful=careful,
        pairs=stage("pairs", protocols.pairs, lambda: exam.pairs(protocols.pairs)),
        separation=stage("separate", protocols.separation, exam.separation),
        degraded=stage("degrade", protocols.keep or protocols.noise, lambda: list(exam.degraded())),
        rules=len(predictor.rules),
        epochs=predictor.course.epochs,
        training_triples_per_second=round(predictor.course.links_seen / (predictor.course.seconds_in_steps or 1)),
        ranking_queries_per_second=round(len(ranks) / max(watch.seconds["rank"], 1e-3)),
        seconds=watch.seconds,
    )


def _check_options(learning: Learning, protocols: Protocols, negative_files: int) -> None:
    check_learning(learning)
    if negative_files == 1:
        raise InputError("classification needs both --valid-negatives, to learn from, and --test-negatives")
    if protocols.separation and learning.predictor == "rules":
        raise InputError("--separation measures the embedding, which --predictor rules does not train")
    if protocols.reliability:
        if not (negative_files or protocols.careful):
            raise InputError("--reliability needs false triples: --careful, or --valid-negatives and --test-negatives")
        require_writable(picture_path(protocols.reliability, "reliability"))


def _mrr_of(ranks: Floats, chosen: Mask) -> float | None:
    return Metrics.of(ranks[np.tile(chosen, 2)]).mrr if chosen.any() else None


def _inconsistent_share(scorer: Scorer, tests: Ids, knowledge: Knowledge) -> float:
    known = knowledge.graph.known
    queries = np.unique(both_directions(tests, known.relation_count)[:, :2], axis=0)
    edges = best_new_answers(scorer, queries[:: 1 + len(queries) // _MAX_CHECKED_QUERIES], known, 10)
    causes = opposing_facts(knowledge.closure, knowledge.vocabulary.decode(as_links(edges, known.relation_count)))
    return round(sum(facts is not None for facts in causes) / max(len(causes), 1), 6)
