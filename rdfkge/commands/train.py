import json
from dataclasses import asdict, dataclass
from typing import Any

from rdfkge.commands.inputs import check_learning, flattened, read_knowledge
from rdfkge.files import file_digest
from rdfkge.graph.hashing import digest
from rdfkge.memory import kept_within
from rdfkge.prediction.learning import Learner
from rdfkge.prediction.predictor import Trained
from rdfkge.prediction.results import Findings
from rdfkge.progress import Stopwatch
from rdfkge.settings import DEFAULT_WORKDIR, FilePath, Learning, Reading, group_options, parse_size
from rdfkge.stores.places import Place, describe
from rdfkge.version import VERSION
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.run_folder import save_run
from rdfkge.workdir.saved_model import SavedModel


@dataclass(frozen=True)
class TrainResult:
    entities: int
    relations: int
    links: int
    rules: int
    epochs: int
    held_out: dict[str, float] | None
    """The filtered ranking of hidden facts, before the model was trained again on all facts."""
    note: str | None
    folder: str
    seconds: dict[str, float]


def train(
    *sources: Place,
    workdir: FilePath = DEFAULT_WORKDIR,
    merge: bool = False,
    memory: str | int | None = None,
    **options: Any,
) -> TrainResult:
    """Mine rules, train an embedding, and save them for `predict` and `explain`, publishing nothing.

    `options` are the fields of `Reading` and `Learning` in `rdfkge.settings`.
    """
    reading, learning = group_options(options, Reading, Learning)
    check_learning(learning)
    home, watch, names = Workdir(workdir), Stopwatch(), [describe(source) for source in flattened(sources)]
    home.require_job(names)
    with kept_within(budget := parse_size(memory)):
        knowledge = read_knowledge(sources, reading, merge, learning.seed, watch)
    rule_files = list(map(file_digest, reading.rules))
    run = digest(json.dumps(["train", knowledge.source.fingerprint, asdict(learning), rule_files, merge, VERSION]))[:16]
    with kept_within(budget), home.claimed(names), watch.stage("train"):
        learner = Learner(knowledge, learning, home.checkpoints(run), watch, budget)
        embeds = learning.predictor != "rules"
        list(learner.rehearsals(most=int(embeds)))
        learned = learner.on_everything()
        model = SavedModel.of(learning.model, Trained(learned, learner.epochs, learner.held_out), knowledge)
        why = "Too few facts can be held out" if embeds else "No embedding was trained"
        note = None if learner.held_out else f"{why}, so there is nothing to evaluate on."
        save_run(home.runs / run, model, Findings(held_out=learner.held_out, note=note))
        home.finish(run)
    sizes = *knowledge.vocabulary.sizes, len(knowledge.links.all), len(learned.rules), learner.epochs * embeds
    return TrainResult(*sizes, learner.held_out, note, str(home.runs / run), watch.seconds)
