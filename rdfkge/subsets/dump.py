"""Files as a supplier. They are streamed once for each question, and only the matches are kept."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path

import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.graph.hashing import digest
from rdfkge.names import GraphNames
from rdfkge.progress import log
from rdfkge.stores.file_streams import chunks_of, whole_lines
from rdfkge.stores.rdf_files import parse_rdf, rdf_format
from rdfkge.stores.rdf_parsing import Parsing, not_valid, shallow_turtle
from rdfkge.stores.store import Quad, Triple, as_text, batches
from rdfkge.subsets.cache import Cache
from rdfkge.subsets.supplier import NO_TERM, Ask, Supplier
from rdfkge.subsets.vocabulary import AXIOMS, LOOKED_UP

_LINES_AT_ONCE = 500


class Dump(Supplier):
    def __init__(self, files: Sequence[Path], lenient: bool, cache: Cache, languages: Sequence[str]) -> None:
        super().__init__(languages)
        for file in files:
            if not rdf_format(file):
                raise InputError(f"{file} is a table, and a subset is cut from RDF")
        self._files, self._lenient, self._cache, self._passes = files, lenient, cache, 0
        states = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        self._identity = digest(repr([states, lenient, languages]))
        self.bad_lines: dict[Path, set[int]] = {}

    def find(self, *asks: Ask) -> list[Triple]:
        asks = tuple(ask for ask in asks if not ask.is_empty)
        return self._cache.answer(self._key(*asks), partial(self._matches, asks)) if asks else []

    def holders(self, ask: Ask, limit: int) -> list[str]:
        def first_subjects() -> Iterator[Triple]:
            seen: set[str] = set()
            for s, _, _ in self._matches([ask]):
                if s[0] == "<" and s not in seen:
                    seen.add(s)
                    yield s, NO_TERM, NO_TERM
                    if len(seen) == limit:
                        return

        return [s for s, _, _ in self._cache.answer(f"{self._key(ask)} {limit}", first_subjects)]

    def look_up(self, ask: Ask) -> list[Triple]:
        return self._cache.select(self._schema, ask)

    def axioms(self, ask: Ask) -> list[Triple]:
        return [triple for triple in self.look_up(ask) if any(kind.matches(*triple) for kind in AXIOMS)]

    @cached_property
    def _schema(self) -> int:
        return self._cache.filled(self._key(*AXIOMS, *LOOKED_UP), partial(self._matches, AXIOMS + LOOKED_UP))

    def _key(self, *asks: Ask) -> str:
        return " ".join([self._identity, *(ask.key for ask in asks)])

    def _matches(self, asks: Sequence[Ask]) -> Iterator[Triple]:
        self._passes += 1
        log.info("Reading the dump, pass %d.", self._passes)
        is_ours = lru_cache(GraphNames().covers)
        for number, file in enumerate(self._files):
            for s, p, o, graph in self._likely(file, asks):
                if any(ask.matches(s, p, o) for ask in asks) and self.is_readable(o) and not is_ours(graph):
                    # A label keeps its meaning from pass to pass, but not from file to file.
                    yield f"_:f{number}{s[2:]}" if s[0] == "_" else s, p, f"_:f{number}{o[2:]}" if o[0] == "_" else o

    def _likely(self, file: Path, asks: Sequence[Ask]) -> Iterator[Quad]:
        syntax = rdf_format(file)
        assert syntax
        if syntax not in (ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS):
            subjects = set().union(*(ask.subjects or () for ask in asks))
            predicates = set().union(*(ask.predicates or () for ask in asks if ask.subjects is None))
            quads = parse_rdf(file, syntax, Parsing(), rename=False)
            if any(ask.subjects is None is ask.predicates for ask in asks):
                yield from as_text(quads)
                return
            yield from as_text(q for q in quads if str(q.subject) in subjects or str(q.predicate) in predicates)
            return
        for numbered in batches(_likely_lines(file, asks), _LINES_AT_ONCE):
            try:
                quads_of_all = list(ox.parse(b"\n".join([line for _, line in numbered]), syntax))
            except SyntaxError:
                yield from self._line_by_line(file, syntax, numbered)
            else:
                yield from as_text(quads_of_all)

    def _line_by_line(self, file: Path, syntax: ox.RdfFormat, numbered: Sequence[tuple[int, bytes]]) -> Iterator[Quad]:
        for number, line in numbered:
            try:
                yield from as_text(list(ox.parse(line, syntax)))
            except SyntaxError as error:
                if not self._lenient:
                    raise not_valid(f"{file}, line {number},", syntax, error.msg.partition(": ")[2]) from None
                self.bad_lines.setdefault(file, set()).add(number)


def _likely_lines(file: Path, asks: Sequence[Ask]) -> Iterator[tuple[int, bytes]]:
    """Comparing bytes is several times quicker than parsing. A line that cannot be judged so is left to the parser."""
    subjects = {term.encode() for ask in asks for term in ask.subjects or ()}
    objects_by_predicate: dict[bytes, set[bytes] | None] = {}
    for ask in sorted((ask for ask in asks if ask.subjects is None), key=lambda ask: ask.objects is None):
        objects = {term.encode() for term in ask.objects} if ask.objects else None
        for predicate in map(str.encode, ask.predicates or ()):
            objects_by_predicate[predicate] = (
                objects | (objects_by_predicate.get(predicate) or set()) if objects else None
            )
    of_any = {term.encode() for ask in asks if ask.subjects is None is ask.predicates for term in ask.objects or ()}
    number = 0
    for block in whole_lines(shallow_turtle(chunks_of(file), file), file):
        has_escapes = b"\\" in block
        for number, line in enumerate(block.splitlines(), number + 1):  # noqa: B020
            try:
                s, p, rest = line.split(None, 2)
            except ValueError:
                yield number, line
                continue
            if s in subjects or p[-1] != ord(">") or (has_escapes and b"\\" in s + p):
                yield number, line
            elif p in objects_by_predicate:
                objects = objects_by_predicate[p]
                if objects is None or rest[: rest.find(b">") + 1] in objects or b"\\" in rest:
                    yield number, line
            elif of_any and (rest[: rest.find(b">") + 1] in of_any or (rest[0] == ord("<") and b"\\" in rest)):
                yield number, line
