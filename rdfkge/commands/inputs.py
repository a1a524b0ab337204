"""What the commands that read sources have in common."""

from collections.abc import Sequence

from rdfkge.embedding.models import known_model
from rdfkge.graph.source import Source
from rdfkge.progress import Stopwatch, log
from rdfkge.schema.violations import warn_of_missing_imports
from rdfkge.settings import Learning, Reading
from rdfkge.stores.places import Place, Places
from rdfkge.stores.reading import read_source


def flattened(sources: Sequence[Place]) -> list[Place]:
    """Sources may come as separate arguments or in a list."""
    return [place for source in sources for place in (source if isinstance(source, list | tuple) else [source])]


def read(sources: Sequence[Place], reading: Reading, places: Places, watch: Stopwatch) -> Source:
    with watch.stage("read"):
        source = read_source(sources, reading, places)
    log.info("Read %s triples.", f"{len(source.triples):,}")
    warn_of_missing_imports(source.terms, source.triples)
    return source


def read_and_close(sources: Sequence[Place], reading: Reading, watch: Stopwatch) -> Source:
    with Places(flattened(sources)) as places:
        return read(flattened(sources), reading, places, watch)


def check_learning(learning: Learning) -> None:
    """Before a long read, rather than after it."""
    known_model(learning.model)
    if learning.device not in ("auto", "cpu"):
        from rdfkge.embedding.devices import choose_device

        choose_device(learning.device)
