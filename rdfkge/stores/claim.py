"""The right to publish under a prefix, which one run holds at a time.

A run adds its claim to `meta`, and holds the right if it then finds no other there. Each claim says how long its
run may stay silent, and whoever has watched it for longer removes it. So no transaction or shared clock is needed.
"""

import random
import time
import uuid
from contextlib import suppress
from typing import Self

from rdfkge.errors import StoreError
from rdfkge.graph.syntax import literal, parse_literal
from rdfkge.names import GraphNames, iri
from rdfkge.progress import log
from rdfkge.stores.store import Store

SILENCE_SECONDS = 15.0
"""Allowed to a run between its signs of life, beside the time that it asks for a long request."""
POLL_SECONDS = 0.5
CLAIM = iri("kge:claim")


class Overtaken(StoreError):
    pass


class Claim:
    def __init__(self, store: Store, names: GraphNames, owner: str) -> None:
        """`owner` stands for a workdir. Its lock shows that any earlier claim of the same owner is dead."""
        self.token = uuid.uuid4().hex[:12]
        self.node = f"<urn:rdfkge:claim:{self.token}>"
        self._store, self._names, self._owner = store, names, owner
        self._renewals, self._safe_until = 0, 0.0

    def __enter__(self) -> Self:
        first_seen: dict[tuple[str, ...], float] = {}
        while True:
            rivals = [claim for claim in self._claims() if not self._remove_if_dead(claim, first_seen)]
            if not rivals:
                if self._try():
                    return self
            elif len(first_seen) == len(rivals) and time.monotonic() - min(first_seen.values()) < POLL_SECONDS / 2:
                log.info("Another run is publishing to %s, or has just failed. Waiting for it.", self._store.name)
            time.sleep(POLL_SECONDS * random.uniform(0.5, 1.5))

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if not failure:
            self._store.update(self._withdrawal)
            return
        with suppress(StoreError):
            self._store.update_once(self._withdrawal)

    def keep(self, seconds: float = 0) -> None:
        """For a step that may take this long."""
        if time.monotonic() + seconds + SILENCE_SECONDS / 2 > self._safe_until:
            mine, new = self._in_meta(f"{self.node} {CLAIM} ?old"), self._in_meta(self._statement(2 * seconds))
            self._store.update(f"DELETE {{ {mine} }} INSERT {{ {new} }} WHERE {{ {mine} }}")
            self.confirm()

    def confirm(self) -> None:
        if self.node not in [node for node, _ in self._claims()]:
            raise Overtaken(f"this run was silent for so long that another took over {self._store.name}; sync again")

    def _try(self) -> bool:
        found: list[str] = []

        def shows() -> bool:
            found[:] = [node for node, _ in self._claims()]
            return self.node in found

        meta, prefix = self._names.meta, literal(self._names.prefix)
        marker = f"{meta} {iri('kge:graphPrefix')} {prefix} ; {iri('kge:ownsGraph')} {meta}"
        self._store.first_update(f"INSERT DATA {{ {self._in_meta(f'{marker} . {self._statement(0)}')} }}", shows)
        if len(found) > 1:
            self._store.update(self._withdrawal)
        return len(found) == 1

    def _remove_if_dead(self, claim: tuple[str, ...], first_seen: dict[tuple[str, ...], float]) -> bool:
        owner, _, seconds = parse_literal(claim[1]).value.split()
        now = time.monotonic()
        if owner != self._owner and now - first_seen.setdefault(claim, now) <= float(seconds):
            return False
        # By its exact text, so that a claim that has just been renewed stays.
        removal = f"DELETE DATA {{ {self._in_meta(f'{claim[0]} {CLAIM} {claim[1]}')} }}"
        self._store.first_update(removal, lambda: claim not in self._claims())
        return True

    def _statement(self, seconds: float) -> str:
        self._renewals, self._safe_until = self._renewals + 1, time.monotonic() + SILENCE_SECONDS + seconds
        return f"{self.node} {CLAIM} {literal(f'{self._owner} {self._renewals} {SILENCE_SECONDS + seconds:.1f}')}"

    def _claims(self) -> list[tuple[str, ...]]:
        return self._store.rows(f"SELECT ?s ?o WHERE {{ {self._in_meta(f'?s {CLAIM} ?o')} }}")

    @property
    def _withdrawal(self) -> str:
        return f"DELETE WHERE {{ {self._in_meta(f'{self.node} {CLAIM} ?o')} }}"

    def _in_meta(self, triples: str) -> str:
        return f"GRAPH {self._names.meta} {{ {triples} }}"
