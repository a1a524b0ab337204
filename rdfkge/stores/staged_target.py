"""Publishing to a live store: fill staging graphs, verify them, and copy them over the live graphs."""

from dataclasses import replace

from rdfkge.errors import StoreError
from rdfkge.graph.source import Source
from rdfkge.graph.terms import Mask
from rdfkge.names import RESULT_GRAPHS, GraphNames
from rdfkge.stores.endpoint_reading import shows_in_default
from rdfkge.stores.ledger import FILLING, PUBLISHED, STAGED, Ledger
from rdfkge.stores.store import LocalStore, Store
from rdfkge.stores.target import Publication, Tally, Target, TargetState


class StagedTarget(Target):
    def __init__(self, store: Store, names: GraphNames, is_first_source: bool) -> None:
        self._store, self._names, self.name = store, names, store.name
        self._keeps_blank_nodes = is_first_source and isinstance(store, LocalStore)
        self._ledger = Ledger(names)

    def prepare(self, dry_run: bool) -> TargetState:
        ledger = self._ledger = Ledger.read(self._store, self._names)
        if not dry_run:
            for run in ledger.in_state(STAGED):
                if self._staging_is_whole(run):
                    self._go_live(run)
            self._drop_staging()
        published = ledger.verified(self._store.size, self.name)
        if not dry_run and not ledger.claimed:
            ledger.write(self._store)
            if not self._store.size(self._names.meta):
                raise StoreError(f"{self.name} accepted an update but does not show it; set --update-url")
        return replace(published, union_default=shows_in_default(self._store, [self._names.meta]))

    def writable_terms(self, source: Source) -> Mask:
        writable = super().writable_terms(source)
        writable[source.own_blank_nodes] = self._keeps_blank_nodes
        return writable

    def publish(self, publication: Publication, source: Source) -> None:
        ledger, store, run = self._ledger, self._store, publication.run
        ledger.verified(store.size, self.name)  # learning took a while, and someone may have written meanwhile
        ledger.runs.add((run, FILLING))
        ledger.write(store)
        for name in RESULT_GRAPHS:
            staging, tally = self._names.staging(run, name), Tally()
            store.update(f"DROP SILENT GRAPH {staging}")
            store.load(staging, tally.counting(publication.graphs[name]))
            size = ledger.sizes[staging] = store.size(staging)
            if not tally.fewest <= size <= tally.most:
                raise StoreError(f"{self.name} kept {size:,} of the {tally.most:,} triples sent for {name!r}")
        ledger.runs.add((run, STAGED))
        ledger.counts[run] = publication.counts
        ledger.write(store)
        if not self._staging_is_whole(run):
            raise StoreError(f"{self.name} lost staged triples before they were published; run sync again")
        self._go_live(run)
        self._drop_staging()

    def _staging_is_whole(self, run: str) -> bool:
        """To be asked before every COPY, because a COPY from a missing graph empties its target."""
        staging = [self._names.staging(run, name) for name in RESULT_GRAPHS]
        return all(self._store.size(graph) == self._ledger.sizes.get(graph) for graph in staging)

    def _go_live(self, run: str) -> None:
        ledger = self._ledger
        moves = {self._names.staging(run, name): self._names.live(name) for name in RESULT_GRAPHS}
        self._store.update(
            " ; ".join(
                f"COPY GRAPH {staging} TO GRAPH {live}" if ledger.sizes[staging] else f"CLEAR SILENT GRAPH {live}"
                for staging, live in moves.items()
            )
        )
        if any(self._store.size(live) != ledger.sizes[staging] for staging, live in moves.items()):
            raise StoreError(f"{self.name} did not copy the staged graphs whole; run sync again")
        ledger.sizes = {live: ledger.sizes[staging] for staging, live in moves.items()}
        # FILLING stays until the staging graphs are gone, so that a later run knows of them.
        ledger.runs = {(run, PUBLISHED), *((other, FILLING) for other in ledger.in_state(FILLING))}
        ledger.write(self._store)

    def _drop_staging(self) -> None:
        ledger = self._ledger
        if graphs := ledger.staging_graphs():
            self._store.update(" ; ".join(f"DROP SILENT GRAPH {graph}" for graph in graphs))
            ledger.runs = {(run, state) for run, state in ledger.runs if state != FILLING}
            ledger.sizes = {graph: size for graph, size in ledger.sizes.items() if graph not in graphs}
            ledger.write(self._store)
