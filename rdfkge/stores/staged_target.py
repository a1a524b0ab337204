"""Publishing to a live store: fill staging graphs, verify them, and copy them over the live graphs."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from rdfkge.errors import InputError, StoreError
from rdfkge.graph.hashing import digest
from rdfkge.graph.source import Source
from rdfkge.graph.syntax import safe_in_sparql
from rdfkge.graph.terms import ILL_TYPED, LITERAL, TRIPLE_TERM, Mask
from rdfkge.names import RESULT_GRAPHS, GraphNames, iri
from rdfkge.stores.claim import Claim, Overtaken
from rdfkge.stores.endpoint_reading import is_union
from rdfkge.stores.ledger import FILLING, PUBLISHED, STAGED, TICKET, Ledger
from rdfkge.stores.patience import patiently
from rdfkge.stores.store import LocalStore, Store, Triple, batches, document
from rdfkge.stores.target import Publication, Tally, Target, TargetState, is_extreme_number
from rdfkge.threads import one_ahead

# The slowest that a store is expected to be, in triples a second.
_LOADING_PACE, _COPYING_PACE = 1000, 10_000
_REVIEWS_AT_ONCE = 10


class StagedTarget(Target):
    def __init__(self, store: Store, names: GraphNames, is_first_source: bool, owner: str) -> None:
        self._store, self._names, self.name, self._owner = store, names, store.name, owner
        self._keeps_blank_nodes = is_first_source and isinstance(store, LocalStore)
        self._has_written = False

    def prepare(self, dry_run: bool) -> TargetState:
        if not self._store.takes_graphs:
            raise StoreError(f"{self.name} has no named graphs to publish in; choose another --into")
        ledger, state = self._look()
        if not dry_run and not ledger.is_at_rest:
            with self._claimed() as publisher:
                state = publisher.ledger.verified(self._store.size, self.name)
        return replace(state, union_default=self._store.is_virtuoso or is_union(self._store, self._names))

    def check_access(self) -> None:
        if not self._has_written:
            with self._claimed():
                pass

    def writable_terms(self, source: Source) -> Mask:
        terms, writable = source.terms, super().writable_terms(source)
        writable[source.own_blank_nodes] = self._keeps_blank_nodes
        if (nested := terms.kinds() == TRIPLE_TERM).any() and not self._store.takes_triple_terms:
            writable &= ~nested
        if self._store.is_virtuoso:  # it refuses an ill-typed or a very long number, or stores it as 0 or INF
            literals = np.flatnonzero(terms.kinds() == LITERAL)
            writable[literals] = [not is_extreme_number(terms.texts[term]) for term in literals.tolist()]
            writable &= terms.values_of() != ILL_TYPED
        return writable

    def blank_identity(self, source: Source) -> str:
        labels = sorted(source.terms.texts[term] for term in source.own_blank_nodes if self._keeps_blank_nodes)
        return digest(" ".join(labels))[:8] if labels else ""

    def publish(self, publication: Publication, source: Source) -> None:
        with self._claimed() as publisher:
            # Learning took a while, and someone may have written meanwhile.
            publisher.ledger.verified(self._store.size, self.name)
            publisher.publish(publication)

    def reviews(self) -> list[Triple]:
        return self._store.matching(f"GRAPH {self._names.live('reviews')} {{ ?s ?p ?o }}")

    def write_reviews(self, descriptions: Mapping[str, list[str]]) -> None:
        graph = f"GRAPH {self._names.live('reviews')}"
        for nodes in batches(descriptions, _REVIEWS_AT_ONCE):
            old = " ; ".join(f"DELETE WHERE {{ {graph} {{ {node} ?p ?o }} }}" for node in nodes)
            new = safe_in_sparql(document([triple for node in nodes for triple in descriptions[node]]))
            shows = partial(self._store.has, f"{graph} {{ {nodes[-1]} ?p ?o }}")
            self._store.first_update(f"{old} ; INSERT DATA {{ {graph} {{ {new} }} }}", shows)

    def _look(self) -> tuple[Ledger, TargetState]:
        """Without a claim, so that a run with nothing to do, or one that is refused, writes nothing."""
        while True:
            ledger = Ledger.read(self._store, self._names)
            try:
                return ledger, ledger.verified(self._store.size, self.name)
            except InputError:
                if Ledger.read(self._store, self._names) == ledger:  # otherwise another run has just published
                    raise

    @contextmanager
    def _claimed(self) -> Iterator["_Publisher"]:
        with Claim(self._store, self._names, self._owner) as claim:
            self._has_written = True
            publisher = _Publisher(self._store, self._names, claim)
            publisher.finish_earlier_attempts()
            yield publisher


class _Publisher:
    def __init__(self, store: Store, names: GraphNames, claim: Claim) -> None:
        self._store, self._names, self._claim = store, names, claim
        self.ledger = Ledger.read(store, names)

    def finish_earlier_attempts(self) -> None:
        for attempt in self.ledger.in_state(STAGED):
            self._go_live(attempt)
        self._drop_staging()

    def publish(self, publication: Publication) -> None:
        ledger, attempt = self.ledger, f"{publication.run}.{self._claim.token}"
        ledger.runs.add((attempt, FILLING))
        self._write_ledger()
        try:
            for name in RESULT_GRAPHS:
                self._fill(self._names.staging(attempt, name), name, publication.graphs[name])
            self._claim.confirm()
        except Overtaken:
            with suppress(StoreError):  # the other run has dropped these graphs, but our last batch made one again
                self._drop(ledger.staging_graphs())
            raise
        ledger.runs.add((attempt, STAGED))
        ledger.counts[attempt] = publication.counts
        self._write_ledger()
        if not self._go_live(attempt):
            raise StoreError(f"{self._store.name} lost staged triples before they were published; run sync again")
        self._drop_staging()

    def _fill(self, staging: str, name: str, triples: Iterable[str]) -> None:
        tally = Tally()
        for batch in one_ahead(map(tally.counted, batches(triples))):
            self._claim.keep(len(batch) / _LOADING_PACE)
            self._store.load(staging, batch)
        size = self.ledger.sizes[staging] = self._store.size(staging) if tally.most else 0
        if size != tally.most and not tally.fewest <= size < tally.most:
            self._claim.confirm()
            raise StoreError(f"{self._store.name} kept {size:,} of the {tally.most:,} triples sent for {name!r}")

    def _go_live(self, attempt: str) -> bool:
        """False, with nothing changed, if the staging graphs are not whole."""
        ledger, store = self.ledger, self._store
        moves = {self._names.staging(attempt, name): self._names.live(name) for name in RESULT_GRAPHS}
        if (attempt, FILLING) not in ledger.runs or not patiently(lambda: self._copy(attempt, moves)):
            return False
        if any(store.size(live) != ledger.sizes[staging] for staging, live in moves.items()):
            self._claim.confirm()
            raise StoreError(f"{store.name} did not copy the staged graphs whole; run sync again")
        run = attempt.partition(".")[0]
        ledger.sizes = {live: ledger.sizes[staging] for staging, live in moves.items()}
        ledger.counts[run] = ledger.counts[attempt]
        # FILLING stays until the staging graphs are gone, so that a later run knows of them.
        ledger.runs = {(run, PUBLISHED), *((other, FILLING) for other in ledger.in_state(FILLING))}
        self._write_ledger()
        return True

    def _copy(self, attempt: str, moves: dict[str, str]) -> bool:
        """A COPY from a missing graph empties its target, so the staging graphs are counted before every try.

        The request could still be held up until another run has dropped them. That run drops the ticket first, and the
        request opens with a DROP of the ticket, which then fails.
        """
        sizes, store, ticket = self.ledger.sizes, self._store, self._names.staging(attempt, TICKET)
        self._claim.keep(sum(sizes.values()) / _COPYING_PACE)
        marker = f"{ticket} {iri('kge:state')} {iri('kge:Ticket')}"  # some stores keep no empty graphs
        store.update(f"CREATE SILENT GRAPH {ticket} ; INSERT DATA {{ GRAPH {ticket} {{ {marker} }} }}")
        try:
            self._claim.confirm()
        except Overtaken:
            self._drop([ticket])
            raise
        if any(sizes[staging] and store.size(staging) != sizes[staging] for staging in moves):
            return False
        copies = (
            f"COPY GRAPH {staging} TO GRAPH {live}" if sizes[staging] else f"CLEAR SILENT GRAPH {live}"
            for staging, live in moves.items()
        )
        store.update_once(" ; ".join([f"DROP GRAPH {ticket}", *copies]))
        return True

    def _drop_staging(self) -> None:
        ledger = self.ledger
        if graphs := ledger.staging_graphs():
            self._claim.keep(sum(ledger.sizes.values()) / _COPYING_PACE)
            self._drop(graphs)
            ledger.runs = {(run, state) for run, state in ledger.runs if state != FILLING}
            ledger.sizes = {graph: size for graph, size in ledger.sizes.items() if graph not in graphs}
            self._write_ledger()

    def _drop(self, graphs: list[str]) -> None:
        self._store.update(" ; ".join(f"DROP SILENT GRAPH {graph}" for graph in graphs))

    def _write_ledger(self) -> None:
        self.ledger.write(self._store, self._claim.node)
        self._claim.confirm()
