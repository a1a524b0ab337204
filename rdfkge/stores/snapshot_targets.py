"""Targets that are written whole and then swapped in: the embedded store, a file, a plain rdflib Graph."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from rdfkge.errors import InputError
from rdfkge.files import require_writable
from rdfkge.graph.source import Source
from rdfkge.graph.terms import Mask
from rdfkge.names import RESULT_GRAPHS, GraphNames
from rdfkge.stores import embedded
from rdfkge.stores.ledger import Ledger, not_ours
from rdfkge.stores.rdf_files import output_format, parse_rdf, write_rdf
from rdfkge.stores.store import Quad, Triple, as_text
from rdfkge.stores.target import Publication, Target, TargetState


class EmbeddedTarget(Target):
    """Also holds a copy of the source, in its default graph."""

    def __init__(self, folder: Path, names: GraphNames) -> None:
        self._folder, self._names, self.name = folder, names, str(folder)

    def prepare(self, dry_run: bool) -> TargetState:
        if embedded.holds_other_files(self._folder):
            raise InputError(f"{self._folder} holds files that rdfkge did not write; choose another --workdir")
        current = embedded.open_current(self._folder)
        return Ledger.read(current, self._names).published() if current else TargetState(None)

    def writable_terms(self, source: Source) -> Mask:
        return np.ones(len(source.terms), bool)

    def publish(self, publication: Publication, source: Source) -> None:
        statements = chain(source.terms.lines(source.triples), _quads(publication, self._names))
        embedded.write_generation(self._folder, statements, lambda: _review_quads(self.reviews(), {}, self._names))

    def reviews(self) -> list[Triple]:
        current = embedded.open_current(self._folder)
        return current.matching(f"GRAPH {self._names.live('reviews')} {{ ?s ?p ?o }}") if current else []

    def write_reviews(self, descriptions: Mapping[str, list[str]]) -> None:
        if not embedded.is_embedded(self._folder):
            embedded.write_generation(self._folder, [], list)
        embedded.replace_reviews(self._folder, lambda: _review_quads(self.reviews(), descriptions, self._names))


class FileTarget(Target):
    def __init__(self, path: Path, names: GraphNames, lock_file: Path) -> None:
        self._path, self._names, self.name, self._lock_file = path, names, str(path), lock_file
        self._reviews: list[Triple] = []

    def prepare(self, dry_run: bool) -> TargetState:
        if not self._path.exists():
            return TargetState(None)
        names = self._names
        sizes: Counter[str] = Counter()
        meta, self._reviews = list[Triple](), []
        for s, p, o, graph in self._quads():
            sizes[graph] += 1
            {names.meta: meta, names.live("reviews"): self._reviews}.get(graph, []).append((s, p, o))
        if sizes.keys() - set(names.reserved):
            raise not_ours(self.name, "the file")
        return Ledger.parse(meta, names, self.name).verified(sizes.__getitem__, self.name)

    def check_access(self) -> None:
        require_writable(self._path)

    def publish(self, publication: Publication, source: Source) -> None:
        with self._lock():
            self.prepare(dry_run=False)  # learning took a while, and the file may have been edited meanwhile
            write_rdf(
                self._path, chain(_quads(publication, self._names), _review_quads(self._reviews, {}, self._names))
            )

    def reviews(self) -> list[Triple]:
        """As `prepare` found them."""
        return self._reviews

    def write_reviews(self, descriptions: Mapping[str, list[str]]) -> None:
        with self._lock():
            self.prepare(dry_run=False)
            others = (" ".join(quad) for quad in self._quads() if quad[3] != self._names.live("reviews"))
            write_rdf(self._path, chain(others, _review_quads(self._reviews, descriptions, self._names)))

    def _quads(self) -> Iterator[Quad]:
        return as_text(parse_rdf(self._path, output_format(self._path)) if self._path.exists() else ())

    def _lock(self) -> FileLock:
        """A server may be saving a review while a sync publishes."""
        return FileLock(self._lock_file)


class GraphTarget(Target):
    """A plain `rdflib.Graph` has no named graphs, so it gets their union, and must hold nothing else."""

    name = "an rdflib Graph"

    def __init__(self, graph: Any, names: GraphNames) -> None:
        self._graph, self._names = graph, names

    def prepare(self, dry_run: bool) -> TargetState:
        from rdfkge.stores.rdflib_store import RdflibStore

        records = "SELECT ?s ?p ?o WHERE { VALUES ?p { kge:state kge:counts kge:tripleCount } ?s ?p ?o }"
        ledger = Ledger.parse(RdflibStore(self._graph).rows(records), self._names, self.name)
        recorded = ledger.sizes.get(self._names.meta, 0)
        if len(self._graph) > recorded:
            raise InputError("the target Graph holds triples that rdfkge did not write; give an empty one or a Dataset")
        return replace(ledger.published() if len(self._graph) == recorded else TargetState(None), union_default=True)

    def publish(self, publication: Publication, source: Source) -> None:
        from rdflib import Graph

        from rdfkge.stores.rdflib_store import add_triples

        fresh = Graph()
        add_triples(fresh, chain.from_iterable(publication.graphs.values()))
        ledger = Ledger.of(publication, self._names)
        ledger.sizes[self._names.meta] = len(fresh) + len(ledger.triples()) + 1  # with this count itself
        add_triples(fresh, ledger.triples())
        self._graph.remove((None, None, None))
        self._graph += fresh

    def reviews(self) -> list[Triple]:
        return []

    def write_reviews(self, descriptions: Mapping[str, list[str]]) -> None:
        """It has no graph to keep them in, so they stay in the workdir."""


def _review_quads(old: list[Triple], descriptions: Mapping[str, list[str]], names: GraphNames) -> list[str]:
    kept = (" ".join(triple) for triple in old if triple[0] not in descriptions)
    return [f"{triple} {names.live('reviews')}" for triple in chain(kept, *descriptions.values())]


def _quads(publication: Publication, names: GraphNames) -> Iterator[str]:
    ledger = Ledger.of(publication, names)
    for name in RESULT_GRAPHS:
        graph = names.live(name)
        ledger.sizes[graph] = 0
        for triple in publication.graphs[name]:
            ledger.sizes[graph] += 1
            yield f"{triple} {graph}"
    yield from (f"{triple} {names.meta}" for triple in ledger.triples())
