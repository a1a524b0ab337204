import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rdfkge.commands.inputs import flattened, refuse_to_replace_input
from rdfkge.errors import InputError
from rdfkge.files import require_writable
from rdfkge.names import GraphNames
from rdfkge.progress import Stopwatch, log
from rdfkge.settings import FilePath, Reading, as_tuple, require
from rdfkge.stores.endpoint import Endpoint
from rdfkge.stores.endpoint_reading import in_graphs, outputs_in, source_pattern
from rdfkge.stores.folders import data_files
from rdfkge.stores.places import Place, Places, as_path, describe, holds_a_store, is_url
from rdfkge.stores.rdf_files import output_format, write_rdf
from rdfkge.stores.rdf_parsing import Parsing
from rdfkge.subsets.cache import Cache, cache_at
from rdfkge.subsets.dump import Dump
from rdfkge.subsets.facts import Choice, gather_facts
from rdfkge.subsets.schema import gather_schema
from rdfkge.subsets.service import Service
from rdfkge.subsets.supplier import Supplier
from rdfkge.subsets.vocabulary import parse_name

Names = str | Sequence[str] | None
MAX_HOPS = 10


@dataclass(frozen=True)
class SubsetResult:
    output: str
    triples: int
    entities: int
    """Those whose facts it holds."""
    schema_triples: int
    skipped_lines: int
    seconds: dict[str, float]


def subset(
    *sources: Place,
    output: FilePath,
    classes: Names = None,
    entities: Names = None,
    predicates: Names = None,
    hops: int = 1,
    incoming: bool = False,
    limit: int | None = None,
    languages: Names = None,
    contact: str | None = None,
    lenient: bool = False,
) -> SubsetResult:
    """Write a part of an endpoint, or of dump files, with the labels and the schema that `sync` needs.

    It starts from `entities` and the members of `classes`, or with neither from whatever has one of `predicates`.
    """
    names = {"class": classes, "entity": entities, "predicate": predicates}
    terms = [{parse_name(name, option) for name in as_tuple(given)} for option, given in names.items()]
    if not any(terms):
        raise InputError("say what to cut, with --class, --entity or --predicate")
    tags = sorted({tag.strip().lower() for tag in as_tuple(languages) or ["en"]} | {"mul"})
    require(all(re.fullmatch("[a-z]{2,8}(-[a-z0-9]{1,8})*", tag) for tag in tags), "language", "a tag such as en")
    require(1 <= hops <= MAX_HOPS, "hops", f"1 to {MAX_HOPS}")
    require(limit is None or limit >= 1, "limit", "at least 1")
    require(contact is None or (contact.isascii() and contact.isprintable()), "contact", "an email address or a URL")
    given, path, watch = flattened(sources), Path(output).expanduser(), Stopwatch()
    refuse_to_replace_input(path, given, Reading())
    output_format(path)
    require_writable(path)

    with Places(given, contact=contact) as places, cache_at(path.with_name(f".{path.name}.cache")) as cache:
        supplier = _supplier(given, path, places, cache, tags, lenient, contact)
        with watch.stage("facts"):
            facts = gather_facts(supplier, Choice(terms[0], terms[1], terms[2], hops, incoming, limit))
        with watch.stage("schema"):
            schema = gather_schema(supplier, facts.triples) - facts.triples
        with watch.stage("write"):
            write_rdf(path, sorted(map(" ".join, facts.triples | schema)))
    used = {term for triple in facts.triples | schema for term in triple}
    for term in sorted((terms[0] | terms[2]) - used):
        log.warning("Nothing in the subset has %s. Is it mistyped?", term)
    skipped = Parsing()
    for file, lines in supplier.bad_lines.items() if isinstance(supplier, Dump) else ():
        skipped.report_skipped(file, sorted(lines))
    sizes = len(facts.triples) + len(schema), len(facts.covered), len(schema), skipped.skipped_lines
    return SubsetResult(str(path), *sizes, watch.seconds)


def _supplier(
    sources: list[Place],
    output: Path,
    places: Places,
    cache: Cache,
    tags: list[str],
    lenient: bool,
    contact: str | None,
) -> Supplier:
    if len(sources) == 1 and is_url(describe(sources[0])):
        endpoint = places.store(sources[0])
        assert isinstance(endpoint, Endpoint)
        if not endpoint.is_public_service:
            pattern = in_graphs(endpoint.graphs) or source_pattern(endpoint, GraphNames(), outputs_in(endpoint))
            return Service(endpoint, pattern, cache, tags)
        if not contact:
            raise InputError(f"public services such as {endpoint.name} ask who is calling; give --contact EMAIL")
        return Service(endpoint, "?s ?p ?o .", cache, tags)
    paths = [path for path in map(as_path, sources) if path and not holds_a_store(path)]
    if not sources or len(paths) < len(sources):
        raise InputError("a subset is cut from one endpoint, or from files and folders of RDF")
    files = [file for path in paths for file in data_files(path) if file.resolve() != output.resolve()]
    return Dump(files, lenient, cache, tags)
