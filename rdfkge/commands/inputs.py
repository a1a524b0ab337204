"""What the commands that read sources have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rdfkge.embedding.models import known_model
from rdfkge.errors import InputError
from rdfkge.graph.source import Source
from rdfkge.progress import Stopwatch, log
from rdfkge.rule_files.reading import GivenRules, read_given_rules
from rdfkge.settings import DEFAULT_GUIDANCE, FilePath, Learning, Reading, require
from rdfkge.stores.places import Place, Places, describe
from rdfkge.stores.reading import read_source
from rdfkge.team import current_team

if TYPE_CHECKING:
    from rdfkge.prediction.hiding import Knowledge


def flattened(sources: Sequence[Place]) -> list[Place]:
    """Sources may come as separate arguments or in a list."""
    return [place for source in sources for place in (source if isinstance(source, list | tuple) else [source])]


def read(sources: Sequence[Place], reading: Reading, places: Places, watch: Stopwatch) -> tuple[Source, GivenRules]:
    with watch.stage("read"):
        source = read_source(sources, reading, places)
        given = read_given_rules(source, reading)
    log.info("Read %s triples.", f"{len(source.triples):,}")
    return source, given


def read_and_close(sources: Sequence[Place], reading: Reading, watch: Stopwatch) -> tuple[Source, GivenRules]:
    with Places(flattened(sources)) as places:
        return read(flattened(sources), reading, places, watch)


def read_knowledge(sources: Sequence[Place], reading: Reading, merge: bool, seed: int, watch: Stopwatch) -> "Knowledge":
    # The commands that do not learn are spared these imports.
    from rdfkge.prediction.hiding import Knowledge
    from rdfkge.schema.closure import Closure
    from rdfkge.schema.notices import report_notices

    source, given = read_and_close(sources, reading, watch)
    with watch.stage("reason"):
        closure = Closure(source.terms, source.triples, merge=merge, given=given.hard)
        report_notices(closure)
        knowledge = Knowledge(source, closure, seed, given.soft)
    if not len(knowledge.links.stated):
        raise InputError("the source has no links between entities to learn from, only schema or literals")
    return knowledge


def refuse_to_replace_input(output: FilePath, sources: Sequence[Place], reading: Reading) -> None:
    if describe(output) in map(describe, [*flattened(sources), *reading.ontology, *reading.rules]):
        raise InputError(f"{output} is one of the inputs, and would be replaced by the result alone")


def check_learning(learning: Learning) -> None:
    """Before a long read, rather than after it."""
    known_model(learning.model)
    if "expressive" in learning.miner and not (
        learning.model.startswith("expressive") and learning.predictor == "fused"
    ):
        raise InputError(
            "--miner expressive reads the trained model, so it needs --model expressive and the fused predictor"
        )
    if current_team().size > 1:
        require(":" not in learning.device, "device", "auto, cpu or cuda under torchrun, which gives each rank its own")
    if learning.guidance != DEFAULT_GUIDANCE:
        from rdfkge.embedding.guidance.methods import refuse_misfits

        refuse_misfits(learning.guidance, learning.model)
    if learning.device not in ("auto", "cpu"):
        from rdfkge.embedding.devices import choose_device

        choose_device(learning.device)
