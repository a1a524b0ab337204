"""RDF files in any syntax, compressed or not."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.files import replacing
from rdfkge.stores.file_streams import chunks_of, content_suffix, opener
from rdfkge.stores.rdf_parsing import LINE_BASED, Parsing, parse_chunks
from rdfkge.stores.store import documents

WITHOUT_GRAPHS = ox.RdfFormat.N_TRIPLES, ox.RdfFormat.TURTLE, ox.RdfFormat.RDF_XML
_ONTOLOGY_SUFFIXES = ("owl", "rdfs")
_TURTLE_OPENING = re.compile(rb"\s*(#.*\s+)*+(@|(?i:prefix|base)\s|<[a-z]+:[^\s>]*>\s*<|_:)")
_OTHER_OWL = re.compile(rb"\s*(Prefix\s*[(:]|Ontology\s*[(:])|(?s:.{0,2000}?)<Ontology\s[^>]*ontologyIRI")


def rdf_format(path: Path) -> ox.RdfFormat | None:
    suffix = content_suffix(path)
    return ox.RdfFormat.RDF_XML if suffix in _ONTOLOGY_SUFFIXES else ox.RdfFormat.from_extension(suffix)


def parse_rdf(
    path: Path, syntax: ox.RdfFormat, parsing: Parsing | None = None, rename: bool = True
) -> Iterator[ox.Quad]:
    if content_suffix(path) in _ONTOLOGY_SUFFIXES:  # editors save any syntax under these
        opening = next(chunks_of(path))
        if _OTHER_OWL.match(opening):
            raise InputError(f"{path} is OWL in a syntax that is not RDF; save it as RDF/XML or Turtle")
        syntax = ox.RdfFormat.TURTLE if _TURTLE_OPENING.match(opening) else syntax
    return parse_chunks(chunks_of(path), syntax, path, path.resolve().as_uri(), parsing or Parsing(), rename)


def output_format(path: Path) -> ox.RdfFormat:
    if not (syntax := rdf_format(path)):
        raise InputError(f"cannot tell an RDF syntax from the name {path}; end it in .nt, .ttl, .nq or .rdf")
    return syntax


def write_rdf(path: Path, statements: Iterable[str]) -> None:
    """Replace a file with triples or quads, each given as N-Quads without the closing dot."""
    syntax = output_format(path)
    with replacing(path) as draft, opener(path)(draft, "wb") as output:
        if syntax in LINE_BASED:
            output.writelines(document.encode() for document in documents(statements))
        else:
            quads = (quad for part in documents(statements) for quad in ox.parse(part, ox.RdfFormat.N_QUADS))
            ox.serialize(quads, output, syntax)
