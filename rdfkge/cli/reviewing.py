"""The commands for looking at a run and reviewing it."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

import rdfkge
from rdfkge.cli import options as shared
from rdfkge.cli import summaries
from rdfkge.cli.options import flag, option
from rdfkge.progress import log
from rdfkge.settings import DEFAULT_PORT, DEFAULT_WORKDIR

commands = typer.Typer()
review = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Review in a spreadsheet, and export accepted facts."
)
commands.add_typer(review, name="review")


@commands.command()
def serve(
    workdir: shared.Workdir = DEFAULT_WORKDIR,
    port: Annotated[int, Option(metavar="N", help="0 takes a free one.")] = DEFAULT_PORT,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any other needs RDFKGE_SERVE_TOKEN.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, option("Another name that clients use for it. Repeatable.", "NAME")] = None,
    timeout: Annotated[str, Option(metavar="TIME", help="The limit for one query.")] = "60s",
    max_answer: Annotated[int, Option(metavar="MB", help="The limit for one answer.")] = 100,
) -> None:
    """Serve the review page, and SPARQL with live predictions."""
    rdfkge.serve(workdir, port, host, None, allow_host, timeout, max_answer)


@review.command("export")
def export_sheet(
    sheet: Annotated[str | None, Argument(metavar="[FILE]", help="An .xlsx, .csv or .tsv file.")] = None,
    named: Annotated[str, Option("-o", "--sheet", metavar="FILE", help="The same.")] = "review.xlsx",
    top: Annotated[int | None, option("How many (default: all).", "K", "-k", "--top")] = None,
    order: Annotated[str, Option(metavar="informative|confident|doubtful", help="Which come first.")] = "informative",
    predicate: Annotated[str | None, option("Only this predicate.", "IRI", "--only-predicate")] = None,
    entity: Annotated[str | None, option("Only those with this text in a name.", "TEXT", "--only-entity")] = None,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
) -> None:
    """Write the undecided predictions to a spreadsheet."""
    count = rdfkge.review(workdir).export_sheet(sheet or named, top, order, predicate=predicate, entity=entity)
    print(f"Wrote {count:,} predictions to {sheet or named}. Put accept or reject in the first column, then run:")
    print(f"  rdfkge review import {sheet or named}")


@review.command("import")
def import_sheet(
    sheet: Annotated[str, Argument(metavar="FILE", help="A sheet from `review export`, with decisions.")],
    reviewer: Annotated[str | None, option("Who decided (default: your login name).", "NAME")] = None,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
    json: shared.Json = False,
) -> None:
    """Record a spreadsheet's decisions."""
    result = rdfkge.review(workdir).import_sheet(sheet, reviewer)
    if json:
        summaries.print_json(result)
    else:
        repeated = f", and {result.unchanged:,} already known" * bool(result.unchanged)
        print(f"{result.accepted:,} accepted, {result.rejected:,} rejected{repeated}. The next sync learns from them.")


@review.command()
def accepted(
    output: Annotated[
        str | None, option("An .nt, .ru or .qs file (default: standard output).", "FILE", "-o", "--facts")
    ] = None,
    form: Annotated[
        str | None, option("By default as the file is named.", "ntriples|sparql|quickstatements", "--as")
    ] = None,
    graph: Annotated[str | None, option("The graph that the update inserts into.", "IRI", "--into-graph")] = None,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
) -> None:
    """Write the accepted facts as N-Triples, a SPARQL update or QuickStatements."""
    text = rdfkge.review(workdir).accepted(output, form, graph)
    if output:
        log.info("Wrote the accepted facts to %s.", output)
    else:
        sys.stdout.write(text)


@commands.command()
def report(
    page: Annotated[str, Option("-o", "--output", metavar="FILE", help="An .html file.")] = "report.html",
    workdir: shared.Workdir = DEFAULT_WORKDIR,
) -> None:
    """Write the overview of the last sync as one HTML file."""
    print(f"Wrote {rdfkge.report(page, workdir)}.")


@commands.command()
def export(
    vectors: Annotated[
        str, Option("-o", "--output", metavar="FILE", help="A .tsv, .txt, .vec or .npz file.")
    ] = "embeddings.tsv",
    relations: Annotated[bool, flag("--relations", "The relations' weights, instead of the entities'.")] = False,
    workdir: shared.Workdir = DEFAULT_WORKDIR,
    json: shared.Json = False,
) -> None:
    """Write the embeddings with their IRIs."""
    result = rdfkge.export(vectors, relations, workdir)
    if json:
        summaries.print_json(result)
    else:
        print(f"Wrote {result.vectors:,} vectors of {result.columns:,} numbers ({result.model}) to {result.output}.")
