"""The options that several commands share."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Context, Option

from rdfkge.names import DEFAULT_GRAPH_PREFIX
from rdfkge.settings import (
    DEFAULT_BASE,
    DEFAULT_GUIDANCE,
    DEFAULT_PREDICATE_BASE,
    GUIDANCE,
    LOSSES,
    MINERS,
    NEGATIVES,
    REGULARISERS,
)


def option(description: str, metavar: str | None = None, *names: str) -> Any:
    return Option(*names, help=description, metavar=metavar, show_default=False)


def flag(name: str, description: str) -> Any:
    return Option(name, help=description)


def keywords_of(context: Context) -> dict[str, Any]:
    return {name: value for name, value in context.params.items() if name not in ("sources", "json", "watch")}


Sources = Annotated[
    list[str],
    Argument(
        metavar="SOURCE",
        help="RDF files, .tsv or .csv tables, folders of them, Oxigraph store folders, or SPARQL endpoint URLs.",
    ),
]
Ontology = Annotated[list[str] | None, option("An ontology or shapes to read as well. Repeatable.", "FILE")]
Rules = Annotated[list[str] | None, option("Hard or soft rules of your own, or a miner's output. Repeatable.", "FILE")]
Graph = Annotated[list[str] | None, option("Read only this named graph. Repeatable.", "IRI")]
Base = Annotated[
    str | None, option(f"Namespace of relative IRIs, and of a table's entities (default {DEFAULT_BASE}).", "IRI")
]
PredicateBase = Annotated[
    str | None,
    option(f"Namespace of a table's predicates (default --base, or {DEFAULT_PREDICATE_BASE}).", "IRI"),
]
GraphPrefix = Annotated[
    str | None, option(f"How the published graphs' names start (default {DEFAULT_GRAPH_PREFIX}).", "IRI")
]
Lenient = Annotated[bool, flag("--lenient", "Skip and report bad lines in N-Triples, N-Quads and tables.")]
FetchImports = Annotated[bool, flag("--fetch-imports", "Fetch what owl:imports names, over HTTP.")]

Predictor = Annotated[str | None, option("fused (the default: both), embedding or rules.", "NAME")]
Miner = Annotated[
    list[str] | None,
    option(f"{', '.join(MINERS)} or none. Repeatable (default anyburl and rudik).", "NAME"),
]
Model = Annotated[str | None, option("The embedding model (default complex); `rdfkge models` lists them.", "NAME")]
Guidance = Annotated[
    list[str] | None,
    option(
        f"Logic in training, one or more of {', '.join(GUIDANCE)}; or none (default {' '.join(DEFAULT_GUIDANCE)}).",
        "NAME...",
    ),
]
Dimension = Annotated[int | None, option("Of the embedding (default: by the model and the graph's size).", "N")]
Time = Annotated[str | None, option("A limit for learning, such as 90s, 10m or 2h.", "TIME")]
Memory = Annotated[str | None, option("A budget such as 8GB (default: the machine's memory).", "SIZE")]
Seed = Annotated[int | None, option("The same seed gives the same result (default 0).", "N")]
Device = Annotated[str | None, option("auto (the default: a GPU if there is one), cpu, cuda or cuda:N.", "NAME")]
Merge = Annotated[bool, flag("--merge", "Merge entities that functional properties, keys or cardinalities equate.")]

Subject = Annotated[str, Argument(metavar="SUBJECT", help="An IRI, a prefixed name, the end of an IRI, or a label.")]
Predicate = Annotated[str, Argument(metavar="PREDICATE", help="Likewise.")]
Workdir = Annotated[str, Option(metavar="DIR", help="Where this job keeps its model and its embedded store.")]
Json = Annotated[bool, flag("--json", "Print the result as JSON.")]

_LEARNING = {
    "time": Time,
    "predictor": Predictor,
    "miner": Miner,
    "model": Model,
    "guidance": Guidance,
    "dimension": Dimension,
    "loss": Annotated[str | None, option(f"{', '.join(LOSSES)} (default: the model's, as for the next five).", "NAME")],
    "negatives": Annotated[str | None, option(f"{', '.join(NEGATIVES)}.", "NAME")],
    "regulariser": Annotated[str | None, option(f"{', '.join(REGULARISERS)}.", "NAME")],
    "regulariser_weight": Annotated[float | None, option("For each fact, such as 0.01.", "X")],
    "learning_rate": Annotated[float | None, option("Adagrad's, such as 0.1.", "X")],
    "margin": Annotated[float | None, option("Of the losses other than the cross-entropy.", "X")],
    "seed": Seed,
    "device": Device,
}


def with_learning(command: Callable[..., None]) -> Callable[..., None]:
    """Lists the fields of `Learning` after the options of a command that takes them as `**_`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    more = [inspect.Parameter(name, kind, default=None, annotation=form) for name, form in _LEARNING.items()]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *more]}
    command.__signature__ = inspect.Signature([*own, *more])  # type: ignore[attr-defined]
    return command
