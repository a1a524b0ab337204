"""The `meta` graph: which graphs are ours, and how far each run has come."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from rdfkge.errors import InputError
from rdfkge.graph.syntax import literal, parse_literal, typed
from rdfkge.names import RESULT_GRAPHS, GraphNames, iri
from rdfkge.stores.claim import CLAIM
from rdfkge.stores.store import Store
from rdfkge.stores.target import Publication, TargetState

FILLING, STAGED, PUBLISHED = "filling", "staged", "published"
TICKET = "ticket"
RUN = "urn:rdfkge:run:"


@dataclass
class Ledger:
    names: GraphNames
    is_marked: bool = False
    """The store has been told the prefix."""
    claims: set[str] = field(default_factory=set)
    runs: set[tuple[str, str]] = field(default_factory=set)
    """(run, state). Until it is published, a run goes by the name of one attempt: `RUN.TOKEN`."""
    sizes: dict[str, int] = field(default_factory=dict)
    """Triples by graph, as the store counted them."""
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """By run: what it reported."""

    @classmethod
    def read(cls, store: Store, names: GraphNames) -> "Ledger":
        return cls.parse(store.matching(f"GRAPH {names.meta} {{ ?s ?p ?o }}"), names, store.name)

    @classmethod
    def parse(cls, triples: Iterable[tuple[str, ...]], names: GraphNames, place: str) -> "Ledger":
        ledger = cls(names)
        for s, p, o in triples:
            if p == iri("kge:graphPrefix") and s == names.meta:
                ledger.is_marked = True
            elif p == CLAIM:
                ledger.claims.add(o)
            elif p == iri("kge:state"):
                ledger.runs.add((s[1:-1].removeprefix(RUN), parse_literal(o).value))
            elif p == iri("kge:counts"):
                ledger.counts[s[1:-1].removeprefix(RUN)] = json.loads(parse_literal(o).value)
            elif p == iri("kge:tripleCount"):
                ledger.sizes[s] = int(parse_literal(o).value)
            elif p != iri("kge:ownsGraph"):
                raise not_ours(place, f"the graph {names.meta}")
        return ledger

    @property
    def is_at_rest(self) -> bool:
        return self.is_marked and not self.claims and not self.in_state(FILLING)

    def in_state(self, *states: str) -> list[str]:
        return sorted({run for run, state in self.runs if state in states})

    @classmethod
    def of(cls, publication: Publication, names: GraphNames) -> "Ledger":
        return cls(names, runs={(publication.run, PUBLISHED)}, counts={publication.run: publication.counts})

    def staging_graphs(self) -> list[str]:
        """In the order in which they are to be dropped."""
        return [self.names.staging(run, name) for run in self.in_state(FILLING) for name in (TICKET, *RESULT_GRAPHS)]

    def published(self) -> TargetState:
        runs = self.in_state(PUBLISHED)
        return TargetState(runs[0], self.counts[runs[0]]) if runs and runs[0] in self.counts else TargetState(None)

    def verified(self, size_of: Callable[[str], int], place: str) -> TargetState:
        """The published run, if the live graphs are as it left them. Refuses content that no run put there."""
        intact = True
        for graph in map(self.names.live, RESULT_GRAPHS):
            size, recorded = size_of(graph), self.sizes.get(graph, 0)
            if size > recorded and not self.in_state(STAGED):
                raise not_ours(place, f"the graph {graph}")
            intact &= size == recorded
        return self.published() if intact and not self.in_state(STAGED) else TargetState(None)

    def triples(self) -> list[str]:
        meta = self.names.meta
        owned = [meta, *map(self.names.live, RESULT_GRAPHS), *self.staging_graphs()]
        counts = {run: json.dumps(self.counts[run]) for run in self.in_state(STAGED, PUBLISHED) if run in self.counts}
        return [
            f"{meta} {iri('kge:graphPrefix')} {literal(self.names.prefix)}",
            *(f"{meta} {iri('kge:ownsGraph')} {graph}" for graph in owned),
            *(f"<{RUN}{run}> {iri('kge:state')} {literal(state)}" for run, state in sorted(self.runs)),
            *(f"<{RUN}{run}> {iri('kge:counts')} {literal(text)}" for run, text in counts.items()),
            *(f"{graph} {iri('kge:tripleCount')} {typed(n, 'xsd:integer')}" for graph, n in self.sizes.items()),
        ]

    def write(self, store: Store, claim: str) -> None:
        """If the claim stands. In one operation, since some stores keep the first half of a request that fails."""
        meta = f"GRAPH {self.names.meta}"
        old = f"{meta} {{ {claim} {CLAIM} ?held . ?s ?p ?o }} FILTER (?p NOT IN ({CLAIM}, {iri('kge:graphPrefix')}))"
        new = " . ".join(self.triples())
        store.update(f"DELETE {{ {meta} {{ ?s ?p ?o }} }} INSERT {{ {meta} {{ {new} }} }} WHERE {{ {old} }}")


def not_ours(place: str, content: str) -> InputError:
    return InputError(
        f"in {place}, {content} holds triples that rdfkge did not write, and it will not overwrite them; "
        "move them, or choose another --into or --graph-prefix"
    )
