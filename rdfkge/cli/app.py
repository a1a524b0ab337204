"""The commands. Each passes its arguments on to the Python function of the same name, and prints the result."""

import sys
from typing import Annotated

import typer
from typer import Argument, Context, Option

import rdfkge
from rdfkge.cli import evaluating, reviewing, summaries
from rdfkge.cli import options as shared
from rdfkge.cli.config import defaults_by_command
from rdfkge.cli.options import flag, keywords_of, option
from rdfkge.cli.tables import FORMATS, print_answer
from rdfkge.errors import InputError
from rdfkge.progress import log
from rdfkge.settings import DEFAULT_WORKDIR, refuse_unknown

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rdfkge {rdfkge.__version__}")
        raise typer.Exit


@app.callback()
def start(
    context: Context,
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Find the missing facts of an RDF store, and write them back with confidence and reasons.

    Start with `rdfkge sync SOURCE`. Options can also stand in rdfkge.toml.
    """
    context.default_map = defaults_by_command(context.command.commands)  # type: ignore[attr-defined]


@app.command()
@shared.with_learning
def sync(
    context: Context,
    sources: shared.Sources,
    into: Annotated[
        str | None,
        option(
            "An endpoint, a store folder, or a .nq or .trig file "
            "(default: the source if it is one endpoint or store, else WORKDIR/store).",
            "TARGET",
        ),
    ] = None,
    ontology: shared.Ontology = None,
    rules: shared.Rules = None,
    graph: shared.Graph = None,
    predicate: Annotated[list[str] | None, option("Predict only this predicate. Repeatable.", "IRI")] = None,
    min_confidence: Annotated[
        float | None, option("Publish predictions from this confidence (default 0.5).", "P")
    ] = None,
    completeness: Annotated[
        float | None, option("The share of the true facts that the source holds (default: estimated).", "C")
    ] = None,
    selection: Annotated[
        str | None,
        option("ilp resolves conflicts as a whole, and finds suspect source facts (default greedy).", "greedy|ilp"),
    ] = None,
    merge: shared.Merge = False,
    assert_predictions: Annotated[
        bool,
        flag("--assert-predictions", "Fill the `predicted` graph even where the default graph is a union."),
    ] = False,
    update_url: Annotated[str | None, option("The target's SPARQL Update URL.", "URL")] = None,
    store_url: Annotated[str | None, option("The target's Graph Store Protocol URL.", "URL")] = None,
    graph_prefix: shared.GraphPrefix = None,
    base: shared.Base = None,
    predicate_base: shared.PredicateBase = None,
    lenient: shared.Lenient = False,
    fetch_imports: shared.FetchImports = False,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
    memory: shared.Memory = None,
    relearn: Annotated[bool, flag("--relearn", "Learn in full, even if little has changed.")] = False,
    watch: Annotated[str | None, option("Keep syncing, with this pause, such as 10m.", "INTERVAL")] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Do the work, but write nothing.")] = False,
    json: shared.Json = False,
    **_: object,
) -> None:
    """Reason, learn, and publish the results as named graphs."""
    keywords = keywords_of(context)
    results = rdfkge.watch(*sources, interval=watch, **keywords) if watch else [rdfkge.sync(*sources, **keywords)]
    for number, result in enumerate(results):
        if json:
            summaries.print_json(result)
        elif result.changed or not number:
            summaries.print_sync(result, dry_run)
        sys.stdout.flush()


@app.command()
def query(
    query: Annotated[
        str,
        Argument(
            metavar="QUERY",
            help="SPARQL text, a file, or a name: top, about, facts, why, evidence, rules, counts, provenance, "
            "violations, suspects, refused, confirmed.",
        ),
    ],
    store: Annotated[str | None, option("What to query (default: the last sync's target).", "TARGET")] = None,
    form: Annotated[str, Option("--format", metavar="|".join(FORMATS), help="How to print the answer.")] = "table",
    values: Annotated[
        list[str] | None,
        option("Fill a parameter, as in entity=France or threshold=0.9.", "NAME=VALUE", "--set"),
    ] = None,
    graph_prefix: shared.GraphPrefix = None,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
) -> None:
    """Ask about the results, in SPARQL."""
    refuse_unknown([form.lower()], FORMATS, "format")
    if any("=" not in value for value in values or ()):
        raise InputError("--set takes NAME=VALUE, as in --set entity=France")
    settings = dict(value.split("=", 1) for value in values or ())
    print_answer(rdfkge.query(query, store, settings, workdir, graph_prefix), form.lower())


@app.command()
def subset(
    context: Context,
    sources: Annotated[list[str], Argument(metavar="SOURCE", help="An endpoint, or dump files and folders of them.")],
    output: Annotated[str, option("An RDF file, such as subset.nt.gz.", "FILE", "-o", "--output")],
    classes: Annotated[list[str] | None, option("Start from its members. Repeatable.", "NAME", "--class")] = None,
    entities: Annotated[list[str] | None, option("Start from it. Repeatable.", "NAME", "--entity")] = None,
    predicates: Annotated[list[str] | None, option("Take only such facts. Repeatable.", "NAME", "--predicate")] = None,
    hops: Annotated[int, Option(metavar="N", help="2 also takes the facts of the neighbours, and so on.")] = 1,
    incoming: Annotated[bool, flag("--incoming", "Also follow links backwards.")] = False,
    limit: Annotated[int | None, option("Start from at most this many entities.", "N")] = None,
    languages: Annotated[
        list[str] | None, option("Of labels and text. Repeatable (default en).", "TAG", "--language")
    ] = None,
    contact: Annotated[str | None, option("Your address, which public services ask for.", "EMAIL")] = None,
    lenient: shared.Lenient = False,
    json: shared.Json = False,
) -> None:
    """Cut a part out of Wikidata, YAGO or another large source.

    A NAME is an IRI, or is short, as in Q5, P19, schema:Person or yago:Paris.
    """
    (summaries.print_json if json else summaries.print_subset)(rdfkge.subset(*sources, **keywords_of(context)))


@app.command()
def materialize(
    context: Context,
    sources: shared.Sources,
    output: Annotated[str | None, option("An RDF file (default: standard output).", "FILE", "-o", "--output")] = None,
    profile: Annotated[str, Option(metavar="owl-rl|rdfs", help="Which rules to apply.")] = "owl-rl",
    trivia: Annotated[bool, flag("--trivia", "Also write what holds of every graph, such as x sameAs x.")] = False,
    cross_check: Annotated[
        bool, flag("--cross-check", "Reason with owlrl too, and show where the two differ.")
    ] = False,
    ontology: shared.Ontology = None,
    rules: shared.Rules = None,
    graph: shared.Graph = None,
    graph_prefix: shared.GraphPrefix = None,
    base: shared.Base = None,
    predicate_base: shared.PredicateBase = None,
    lenient: shared.Lenient = False,
    fetch_imports: shared.FetchImports = False,
    json: shared.Json = False,
) -> None:
    """Write the new triples that follow from the source."""
    result = rdfkge.materialize(*sources, **keywords_of(context))
    if json:
        summaries.print_json(result)
    elif output is None:
        sys.stdout.writelines(result.ntriples())
    for line in summaries.materialize_summary(result):
        log.info("%s", line)


@app.command()
def check(
    context: Context,
    sources: shared.Sources,
    report: Annotated[str | None, option("Write a SHACL validation report, in RDF.", "FILE", "-o", "--report")] = None,
    ontology: shared.Ontology = None,
    rules: shared.Rules = None,
    graph: shared.Graph = None,
    graph_prefix: shared.GraphPrefix = None,
    base: shared.Base = None,
    predicate_base: shared.PredicateBase = None,
    lenient: shared.Lenient = False,
    fetch_imports: shared.FetchImports = False,
    json: shared.Json = False,
) -> None:
    """List violations of axioms and shapes, and exit 1 if any."""
    result = rdfkge.check(*sources, **keywords_of(context))
    (summaries.print_json if json else summaries.print_check)(result)
    raise typer.Exit(0 if result.consistent else 1)


@app.command()
def rules(
    context: Context,
    sources: shared.Sources,
    miner: shared.Miner = None,
    output: Annotated[
        str | None, option("Write all rules: .json, .rq or .txt (AnyBURL).", "FILE", "-o", "--output")
    ] = None,
    rule_format: Annotated[
        str | None, option("The output's format, whatever its name.", "json|sparql|anyburl", "--rule-format")
    ] = None,
    top: Annotated[int | None, option("How many to print (default 50, or 1000 as JSON).", "K", "-k", "--top")] = None,
    min_confidence: Annotated[float | None, option("The least share of right cases (default 0.1).", "P")] = None,
    min_head_coverage: Annotated[float | None, option("For amie and rlvlr (default 0.01).", "P")] = None,
    max_atoms: Annotated[int | None, option("Likewise, with the head (default 3).", "N")] = None,
    approximate: Annotated[bool, flag("--approximate", "Let amie skip rules that it estimates to be weak.")] = False,
    ontology: shared.Ontology = None,
    rules: shared.Rules = None,
    graph: shared.Graph = None,
    merge: shared.Merge = False,
    time: shared.Time = None,
    dimension: shared.Dimension = None,
    seed: shared.Seed = None,
    device: shared.Device = None,
    graph_prefix: shared.GraphPrefix = None,
    base: shared.Base = None,
    predicate_base: shared.PredicateBase = None,
    lenient: shared.Lenient = False,
    fetch_imports: shared.FetchImports = False,
    json: shared.Json = False,
) -> None:
    """Mine rules, and print or write them."""
    keywords = keywords_of(context)
    keywords["top"] = (1000 if json else 50) if top is None else top
    (summaries.print_json if json else summaries.print_rules)(rdfkge.rules(*sources, **keywords))


@app.command()
def explain(
    context: Context,
    subject: shared.Subject,
    predicate: shared.Predicate,
    object: Annotated[str, Argument(metavar="OBJECT", help="Likewise.")],
    source: Annotated[list[str] | None, option("Reason on this, instead of using a run. Repeatable.", "SOURCE")] = None,
    ontology: shared.Ontology = None,
    rules: shared.Rules = None,
    base: shared.Base = None,
    predicate_base: shared.PredicateBase = None,
    fetch_imports: shared.FetchImports = False,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
    json: shared.Json = False,
) -> None:
    """Say why a triple holds, is predicted, or is not."""
    (summaries.print_json if json else summaries.print_explain)(rdfkge.explain(**keywords_of(context)))


@app.command()
@shared.with_learning
def train(
    context: Context,
    sources: shared.Sources,
    ontology: shared.Ontology = None,
    rules: shared.Rules = None,
    graph: shared.Graph = None,
    merge: shared.Merge = False,
    graph_prefix: shared.GraphPrefix = None,
    base: shared.Base = None,
    predicate_base: shared.PredicateBase = None,
    lenient: shared.Lenient = False,
    fetch_imports: shared.FetchImports = False,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
    memory: shared.Memory = None,
    json: shared.Json = False,
    **_: object,
) -> None:
    """Learn for `predict` and `explain`, publishing nothing."""
    (summaries.print_json if json else summaries.print_train)(rdfkge.train(*sources, **keywords_of(context)))


@app.command()
def predict(
    subject: shared.Subject,
    predicate: shared.Predicate,
    top: Annotated[int, Option("-k", "--top", metavar="K", help="How many objects to list.")] = 10,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
    json: shared.Json = False,
) -> None:
    """List the best new objects for one subject and predicate."""
    (summaries.print_json if json else summaries.print_answers)(rdfkge.predict(subject, predicate, top, workdir))


@app.command()
def plot(
    predicates: Annotated[
        list[str] | None, Argument(metavar="[PREDICATE]...", help="Up to seven (default: the four largest).")
    ] = None,
    picture: Annotated[
        str, Option("-o", "--output", metavar="FILE", help="An .svg or .png file.")
    ] = "parallelograms.svg",
    subspace: Annotated[
        list[int] | None, option("A dimension to draw, from 1. Repeatable (default: the three narrowest).", "N")
    ] = None,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
    json: shared.Json = False,
) -> None:
    """Draw predicates as ExpressivE's parallelograms."""
    result = rdfkge.plot(*predicates or (), output=picture, subspace=subspace, workdir=workdir)
    (summaries.print_json if json else summaries.print_plot)(result)


@app.command()
def models(json: shared.Json = False) -> None:
    """List the embedding models."""
    if json:
        summaries.print_json(rdfkge.models())
    else:
        print("\n".join(rdfkge.models()))


app.add_typer(reviewing.commands)
app.add_typer(evaluating.commands)
