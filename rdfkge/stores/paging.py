"""Reading all matches of a pattern from an endpoint that may cap its answers, cut them short, or change meanwhile.

An answer counts only if it has as many rows as the store says it should. Where one answer cannot hold them all, the
pages are read twice, with other boundaries, and the two readings must agree.
"""

import uuid
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from rdfkge.errors import CutShort, StoreError
from rdfkge.graph.terms import Ids, Numbering
from rdfkge.graph.triples import NO_TRIPLES, among, distinct
from rdfkge.progress import log
from rdfkge.settings import MAX_TRIPLES
from rdfkge.stores import wire
from rdfkge.stores.patience import may_be_too_much, pause

if TYPE_CHECKING:
    from rdfkge.stores.endpoint import Endpoint

MAX_PAGES = 50_000
_ATTEMPTS = 4
_USUAL_CAP = 10_000
_PREDICATES_APART = 50
_BLANK = "(isBlank(?s) || isBlank(?o))"


class _Disagreement(Exception):
    pass


def read_whole(endpoint: "Endpoint", pattern: str) -> tuple[list[str], Ids]:
    """The distinct ?s ?p ?o of a pattern: terms as N-Triples, and triples of their numbers."""
    for attempt in count():
        # Unordered pages are much cheaper, and most stores keep their order all the same.
        reading = _Reading(endpoint, ordered=attempt > 0)
        try:
            return _as_rdf(reading.cells.texts, reading.whole(pattern), endpoint.name)
        except _Disagreement as cause:
            if attempt + 1 == _ATTEMPTS:
                raise StoreError(f"incomplete read: {endpoint.name} {cause}, or read a dump instead") from None
            pause(attempt)
    raise AssertionError


class _Reading:
    def __init__(self, endpoint: "Endpoint", ordered: bool) -> None:
        self.cells, self._endpoint = Numbering(), endpoint
        self._ordered = ordered
        self._as_table = endpoint.sends_tables
        self._distinct = "" if self._as_table else "DISTINCT"  # which takes a store longer than sending the rows
        self._page_size, self._shortfall = 0, ""
        self._changed = _Disagreement("kept changing while it was read; try again when it is quiet")

    def whole(self, pattern: str) -> Ids:
        total = self._count(pattern)
        if total > MAX_TRIPLES:
            raise StoreError(f"{self._endpoint.name} has over {MAX_TRIPLES:,} triples; cut a part with `rdfkge subset`")
        received = 0
        for _ in range(2):  # the first failure may be an accident
            if len(rows := self._fetch(self._selection(pattern), total)) == total:
                return distinct(rows)
            self._require_count(pattern, total)
            received = max(received, len(rows))
        return self._in_pages(pattern, received)

    def _in_pages(self, pattern: str, received: int) -> Ids:
        self._distinct = "DISTINCT"
        total = self._count(pattern)
        # Virtuoso sends one row more than its cap, and flags an answer that just reaches it.
        self._page_size = max(1, min(total - 1, received - 2 if received else _USUAL_CAP - 1))
        if total > _USUAL_CAP:
            log.info(
                "%s does not send %s triples at once, so they are read in pages.", self._endpoint.name, f"{total:,}"
            )
        parts = self._parts(f"{pattern} FILTER (!{_BLANK})")
        blank = f"{pattern} FILTER {_BLANK}"
        sizes = {part: self._count(part) for part in [*parts, blank]}
        if sum(sizes.values()) != total:
            raise self._changed
        first = self._pages({part: sizes[part] for part in parts})
        about_blanks = self._about_blanks(blank, sizes[blank])
        if not _same(first, self._pages({part: sizes[part] for part in parts}, shifted=True)):
            raise self._changed
        self._require_count(pattern, total)
        return np.concatenate([first, about_blanks])

    def _about_blanks(self, pattern: str, size: int) -> Ids:
        """SPARQL lets a store label its blank nodes anew in each answer, though few do."""
        if not size or len(rows := self._fetch(self._selection(pattern), size)) == size:
            return distinct(rows) if size else NO_TRIPLES
        unstable = _Disagreement(
            f"cannot send its {size:,} triples about blank nodes at once, and does not keep their labels from "
            "one answer to the next; raise its row cap"
        )
        try:
            rows = self._pages({pattern: size})
            if _same(rows, self._pages({pattern: size}, shifted=True)):
                return rows
        except _Disagreement:
            self._require_count(pattern, size)
        raise unstable

    def _parts(self, pattern: str) -> list[str]:
        """A page costs as much as all before it, so the largest predicates are paged apart."""
        try:
            largest = self._endpoint.rows(
                f"SELECT ?p WHERE {{ {pattern} }} GROUP BY ?p HAVING (COUNT(*) > {2 * self._page_size}) "
                f"ORDER BY DESC(COUNT(*)) LIMIT {min(_PREDICATES_APART, self._page_size)}"
            )
        except StoreError as error:
            if not may_be_too_much(error):
                raise
            largest = []
        apart = [f"{pattern} FILTER (?p = {predicate})" for (predicate,) in largest]
        rest = f" FILTER (?p NOT IN ({', '.join(predicate for (predicate,) in largest)}))" if largest else ""
        return [*apart, pattern + rest]

    def _pages(self, sizes: dict[str, int], shifted: bool = False) -> Ids:
        pages = [NO_TRIPLES]
        for pattern, size in sizes.items():
            offset, failures = 0, 0
            while offset < size:
                if sum(sizes.values()) > MAX_PAGES * self._page_size:
                    raise self._given_up()
                wanted = min(self._page_size, size - offset)
                wanted = max(1, wanted // 2) if shifted and not offset else wanted
                rows = self._page(pattern, offset, wanted)
                if len(rows) == wanted:
                    pages.append(distinct(rows))  # a store may spell two values alike
                    offset, failures = offset + wanted, 0
                    continue
                self._require_count(pattern, size)
                if (failures := failures + 1) > 1:
                    self._page_size = wanted // 2
        rows = distinct(np.concatenate(pages))
        if len(rows) < sum(map(len, pages)):
            raise _Disagreement("sent pages that overlap; raise its row cap")
        return rows

    def _page(self, pattern: str, offset: int, size: int) -> Ids:
        """Virtuoso refuses a large OFFSET beside an ORDER BY, and 7.2.5 ignores one outside a subquery without it."""
        selection, window = self._selection(pattern), f"OFFSET {offset} LIMIT {size}"
        if self._ordered:
            return self._fetch(f"{selection} ORDER BY ?s ?p ?o", size, window)
        return self._fetch(f"{selection} {window}", size)

    def _fetch(self, selection: str, expected: int, window: str = "") -> Ids:
        try:
            rows = self._endpoint.fetch(selection, window, self.cells, self._as_table)
        except StoreError as error:
            if not may_be_too_much(error):
                raise
            self._shortfall = str(error)
            return NO_TRIPLES
        self._shortfall = f"{self._endpoint.name} counts {expected:,} triples but sent {len(rows):,}"
        return rows

    def _selection(self, pattern: str) -> str:
        return f"SELECT {self._distinct} ?s ?p ?o WHERE {{ {pattern} }}"

    def _count(self, pattern: str) -> int:
        return self._endpoint.count(f"{{ {self._selection(pattern)} }}")

    def _require_count(self, pattern: str, expected: int) -> None:
        if self._count(pattern) != expected:
            raise self._changed

    def _given_up(self) -> CutShort:
        return CutShort(f"incomplete read, even in small pages: {self._shortfall}. Raise its limits, or read a dump")


def _same(first: Ids, second: Ids) -> bool:
    return len(first) == len(second) and bool(among(first, second).all())


def _as_rdf(cells: list[str], rows: Ids, place: str) -> tuple[list[str], Ids]:
    """An invalid term becomes a blank node, so that it is learned from but never written."""
    used = np.flatnonzero(np.bincount(rows.ravel(), minlength=len(cells)))
    numbers = np.zeros(len(cells), np.int32)
    numbers[used] = np.arange(len(used))
    texts, rows = wire.checked([cells[cell] for cell in used.tolist()]), numbers[rows]
    invalid = np.array([text is None for text in texts], bool)
    if invalid.any():
        log.warning(
            "%s holds terms that are not valid RDF (%d), such as %s. They are read as blank nodes; as predicates, "
            "they are left out with their triples (%d).",
            *(place, invalid.sum(), cells[used[invalid.argmax()]][:200], invalid[rows[:, 1]].sum()),
        )
    return [text or f"_:{uuid.uuid4().hex}" for text in texts], rows[~invalid[rows[:, 1]]]
