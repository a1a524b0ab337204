"""Reading sources and ontologies into integer columns, completely or not at all."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.graph.source import Source, unresolved_imports
from rdfkge.graph.syntax import graph_names, parse_iri
from rdfkge.graph.terms import BLANK, IRI, Ids, Terms
from rdfkge.graph.triples import NO_TRIPLES, distinct, from_columns
from rdfkge.names import is_built_in, property_entity
from rdfkge.settings import MAX_TRIPLES, Reading
from rdfkge.stores import rdf_files, tables
from rdfkge.stores.endpoint_reading import in_graphs, outputs_in, recorded_outputs, source_pattern
from rdfkge.stores.file_streams import opener
from rdfkge.stores.folders import data_files
from rdfkge.stores.places import Place, Places, as_path, describe, holds_a_store
from rdfkge.stores.rdf_parsing import Parsing
from rdfkge.stores.store import DEFAULT_GRAPH, LocalStore, Quad, Store, as_text

MAX_FILE_BYTES = 50_000_000_000
WORTH_A_KERNEL, _USUAL_COMPRESSION = 15_000_000, 10
"""A smaller file is parsed in the time that numba takes to load."""


def read_source(sources: Sequence[Place], reading: Reading, places: Places) -> Source:
    if not sources:
        raise InputError("give at least one source: a file, a store folder or an endpoint URL")
    reader = Reader(reading, places)
    parts = [reader.read(source) for source in sources]
    reader.require_chosen_graphs()
    ontologies = reader.read_ontologies(np.concatenate(parts))
    own_blank_nodes = np.flatnonzero(reader.terms.mask(parts[0].ravel()) & (reader.terms.kinds() == BLANK))
    triples = np.concatenate([*parts, ontologies])
    triples = reader.with_imports(triples) if reading.fetch_imports else triples
    return Source(
        reader.terms, distinct(triples), own_blank_nodes, reader.parsing.prefixes, reader.parsing.skipped_lines
    )


class Reader:
    """Reads any number of places into one term dictionary."""

    def __init__(self, reading: Reading, places: Places) -> None:
        self.terms = Terms()
        self.parsing = Parsing(reading.lenient, reading.base and tables.table_bases(reading)[0])
        self._reading, self._places = reading, places
        self._names = graph_names(reading.graph_prefix)
        self._chosen = [parse_iri(graph, "--graph") for graph in reading.graph]
        self._found: set[str] = set()

    def read(self, place: Place, whole: bool = False) -> Ids:
        """The triples of the chosen graphs, or with `whole` of all graphs, less any output of ours."""
        chosen = [] if whole else self._chosen
        path = as_path(place)
        if path and not holds_a_store(path):
            triples = np.concatenate([self._read_file(file, chosen) for file in data_files(path)])
        elif isinstance(store := self._places.store(place), LocalStore):
            triples = self._select(self._encode(store.quads(), None), chosen)
        else:
            triples = self._read_endpoint(store, chosen)
        if not len(triples) and not chosen:
            raise InputError(f"{path or describe(place)} holds no triples to read")
        return triples

    def read_ontologies(self, data: Ids) -> Ids:
        parts = [self.read(ontology, whole=True) for ontology in self._reading.ontology]
        # A file may reach the data through another, as an upper ontology does.
        reached, waiting = self.terms.mask(data.ravel()), dict(enumerate(parts))
        for predicate in np.flatnonzero(self.terms.mask(data[:, 1])).tolist():
            reached[self.terms.get(property_entity(self.terms.texts[predicate]) or "", predicate)] = True
        while linked := [number for number, part in waiting.items() if self._shares_a_term(part, reached)]:
            for number in linked:
                reached[waiting.pop(number)] = True
        for number in waiting:
            raise InputError(
                f"the ontology {describe(self._reading.ontology[number])} shares no term with the data, whose "
                f"predicates look like {self.terms.texts[data[0, 1]]}; for a table, set --base and --predicate-base"
            )
        return np.concatenate([NO_TRIPLES, *parts])

    def with_imports(self, triples: Ids) -> Ids:
        from rdfkge.stores.imports import MAX_IMPORTS, fetch_import  # httpx is slow to import

        declared, count = (self.terms.named("rdf:type"), self.terms.named("owl:Ontology")), 0
        while missing := [
            t for t in unresolved_imports(self.terms, triples) if self.terms.texts[t].startswith("<http")
        ]:
            if (count := count + len(missing)) > MAX_IMPORTS:
                raise InputError(f"the ontology has over {MAX_IMPORTS} imports; pass their files with --ontology")
            fetched = [self._encode(as_text(fetch_import(self.terms.texts[term][1:-1])))[:, :3] for term in missing]
            # A document may go by another name than its address.
            triples = np.concatenate([triples, *fetched, from_columns(np.array(missing), *declared)])
        return triples

    def require_chosen_graphs(self) -> None:
        for graph in self._chosen:
            if graph not in self._found:
                raise InputError(f"--graph {graph}: no source has triples to read in a graph of that name")

    def _shares_a_term(self, ontology: Ids, reached: np.ndarray) -> bool:
        shared = np.flatnonzero(self.terms.mask(ontology.ravel()) & reached & (self.terms.kinds() == IRI))
        return any(not is_built_in(self.terms.texts[term]) for term in shared)

    def _read_file(self, path: Path, chosen: Sequence[str]) -> Ids:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large(path, f"{MAX_FILE_BYTES // 10**9} GB")
        if not (syntax := rdf_files.rdf_format(path)):
            rows = self._encode(tables.read_table(path, self._reading, self.parsing))
        elif syntax not in rdf_files.WITHOUT_GRAPHS:
            rows = self._encode(as_text(rdf_files.parse_rdf(path, syntax, self.parsing)))
        elif (quick := self._read_quickly(path, syntax)) is not None:
            rows = quick
        else:
            # One string for each triple is far quicker than one for each term. Only an object can hold a space.
            lines = map(str, islice(rdf_files.parse_rdf(path, syntax, self.parsing), MAX_TRIPLES + 1))
            texts = chain.from_iterable(map(str.split, lines, repeat(" "), repeat(2)))
            rows = np.fromiter(map(self.terms.__getitem__, texts), np.int32).reshape(-1, 3)
        if len(rows) > MAX_TRIPLES:
            raise _too_large(path, f"{MAX_TRIPLES:,} triples")
        return rows if rows.shape[1] == 3 else self._select(rows, chosen)

    def _read_quickly(self, path: Path, syntax: ox.RdfFormat) -> Ids | None:
        size = path.stat().st_size * (1 if opener(path) is open else _USUAL_COMPRESSION)
        if syntax != ox.RdfFormat.N_TRIPLES or size < WORTH_A_KERNEL:
            return None
        from rdfkge.stores.ntriples import read_regular_lines

        return read_regular_lines(path, self.terms, MAX_TRIPLES)

    def _encode(self, quads: Iterable[Quad], limit: int | None = MAX_TRIPLES + 1) -> Ids:
        numbers, terms = array("i"), self.terms
        for s, p, o, graph in islice(quads, limit):
            numbers.extend((terms[s], terms[p], terms[o], -1 if graph == DEFAULT_GRAPH else terms[graph]))
        return np.frombuffer(numbers, np.int32).reshape(-1, 4)

    def _select(self, rows: Ids, chosen: Sequence[str]) -> Ids:
        texts = self.terms.texts
        graphs = {graph: texts[graph] for graph in np.unique(rows[rows[:, 3] >= 0, 3]).tolist()}
        if not graphs:  # plain triples, to which a choice of graphs does not apply
            return rows[:, :3]
        records = rows[(rows[:, 1] == self.terms.get_named("kge:graphPrefix")) & (rows[:, 0] == rows[:, 3])]
        outputs = [self._names, *recorded_outputs([(texts[g], texts[o]) for _, _, o, g in records.tolist()])]
        graphs = {graph: name for graph, name in graphs.items() if not any(own.covers(name) for own in outputs)}
        self._found.update(graphs.values())
        kept = [graph for graph, name in graphs.items() if name in chosen] if chosen else [-1, *graphs]
        return rows[np.isin(rows[:, 3], kept), :3]

    def _read_endpoint(self, store: Store, chosen: Sequence[str]) -> Ids:
        from rdfkge.stores.endpoint import Endpoint  # httpx is slow to import, and files do not need it
        from rdfkge.stores.paging import read_whole

        assert isinstance(store, Endpoint)
        if store.is_public_service:
            raise InputError(f"{store.name} is a public service, too large to read; cut a part with `rdfkge subset`")
        graphs = chosen or store.graphs
        outputs, outputs_before = outputs_in(store), None
        while outputs != outputs_before:  # another job may begin to publish during the read
            ours = [self._names, *outputs]
            wanted = [graph for graph in graphs if not any(output.covers(graph) for output in ours)]
            if graphs and not wanted:
                return NO_TRIPLES
            texts, triples = read_whole(store, in_graphs(wanted) or source_pattern(store, self._names, outputs))
            outputs, outputs_before = outputs_in(store), outputs
        self._found.update(graph for graph in wanted if store.has(in_graphs([graph])))
        return np.fromiter(map(self.terms.__getitem__, texts), np.int32)[triples]


def _too_large(path: Path, limit: str) -> InputError:
    return InputError(f"{path} is over the limit of {limit}; cut a part of it with `rdfkge subset`")
