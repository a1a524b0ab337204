from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rdfkge.commands.inputs import check_learning
from rdfkge.embedding.trainer import Plan
from rdfkge.embedding.trainer import train as train_embedding
from rdfkge.errors import InputError
from rdfkge.evaluation.ranking import Metrics, filtered_ranks
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.source import Source
from rdfkge.graph.triples import NO_TRIPLES, among, distinct
from rdfkge.progress import Stopwatch, log
from rdfkge.schema.closure import Closure
from rdfkge.schema.data_links import DataLinks
from rdfkge.schema.guidelines import read_guidelines
from rdfkge.settings import Learning, Reading, group_options, refuse_unknown
from rdfkge.stores.places import Place, Places, describe
from rdfkge.stores.reading import Reader

PREDICTORS = ("embedding",)


@dataclass(frozen=True)
class EvaluateResult(Metrics):
    test_triples: int
    """Each is ranked for its subject and for its object, even if training never saw them."""
    test_triples_known: int
    """Those that the training data states or entails. They flatter the result."""
    ties: str
    epochs: int
    training_triples_per_second: int
    ranking_queries_per_second: int
    seconds: dict[str, float]


def evaluate(train: Place, valid: Place, test: Place, predictor: str = "embedding", **options: Any) -> EvaluateResult:
    """Train on `train`, stop early on `valid`, and rank `test`, filtering the facts of all three.

    `options` are the fields of `Reading` and `Learning` in `rdfkge.settings`.
    """
    reading, learning = group_options(options, Reading, Learning)
    refuse_unknown([predictor], PREDICTORS, "predictor")
    check_learning(learning)
    watch = Stopwatch()
    with watch.stage("read"), Places([train, valid, test]) as places:
        reader = Reader(reading, places)
        parts = [reader.read(place) for place in (train, valid, test)]
        reader.require_chosen_graphs()
        ontology = reader.read_ontologies(parts[0])

    with watch.stage("reason"):
        whole = Source(reader.terms, distinct(np.concatenate([*parts, ontology])), NO_TRIPLES)
        everything = Closure(whole.terms, whole.triples, merge=False)
        training = Closure(whole.terms, distinct(np.concatenate([parts[0], ontology])), merge=False)
        data = DataLinks(everything, whole.hashes)
        links = data.of(training)
        validation, tests = (data.encode(everything.engine.representative[part]) for part in parts[1:])
        for place, usable in zip((train, valid, test), (links.stated, validation, tests), strict=True):
            if not len(usable):
                raise InputError(f"{describe(place)} has no links between entities, only schema or literals")
        if unrankable := len(parts[2]) - len(tests):
            log.warning("%d test triples are schema or have a literal value, and cannot be ranked.", unrankable)

    with watch.stage("train"):
        plan = Plan(validation=validation, seconds=learning.time)
        embedding, course = train_embedding(links, read_guidelines(training, links), learning, plan)
    with watch.stage("filter"):
        known = Adjacency(data.of(everything).all, *links.vocabulary.sizes)
    with watch.stage("rank"):
        ranks = filtered_ranks(embedding.scorer(), tests, known)
    return EvaluateResult(
        **asdict(Metrics.of(ranks)),
        test_triples=len(tests),
        test_triples_known=int(among(tests, links.all).sum()),
        ties="mean rank",
        epochs=course.epochs,
        training_triples_per_second=round(course.links_seen / course.seconds_in_steps),
        ranking_queries_per_second=round(len(ranks) / max(watch.seconds["rank"], 1e-3)),
        seconds=watch.seconds,
    )
