"""From what a user calls a SOURCE or a TARGET to a store or a file."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

import pyoxigraph as ox

from rdfkge.errors import InputError
from rdfkge.stores import embedded
from rdfkge.stores.oxigraph import OxigraphStore, is_store_folder
from rdfkge.stores.store import Store

if TYPE_CHECKING:
    from rdfkge.stores.endpoint import Endpoint

Place = Any
"""A path or URL, an `rdflib.Graph` or `Dataset`, a `pyoxigraph.Store`, or a `SPARQLWrapper`."""


def is_url(place: Place) -> bool:
    return isinstance(place, str) and re.match(r"https?://", place, re.IGNORECASE) is not None


def as_path(place: Place) -> Path | None:
    return Path(place).expanduser() if isinstance(place, str | os.PathLike) and not is_url(place) else None


def describe(place: Place) -> str:
    """A name that is the same from run to run and holds no credentials."""
    if _is_instance(place, "SPARQLWrapper", "SPARQLWrapper"):
        place = place.endpoint
    if is_url(place):
        from rdfkge.stores.http import parse_url, public

        return public(parse_url(place))
    if path := as_path(place):
        return str(path.resolve())
    return f"{type(place).__module__.split('.')[0]}.{type(place).__name__}"


def holds_a_store(path: Path) -> bool:
    return is_store_folder(path) or embedded.is_embedded(path)


def is_writable_store(place: Place) -> bool:
    """Whether results go back into this source by default."""
    if path := as_path(place):
        return is_store_folder(path)
    return not _is_instance(place, "rdflib", "Graph") or _is_instance(place, "rdflib", "ConjunctiveGraph")


class Places:
    """Opens each place once, and closes them all at the end of a `with` block.

    A token is sent unasked to one host only: the first among `main` that is an endpoint.
    """

    def __init__(
        self,
        main: Sequence[Place],
        update_url: str | None = None,
        store_url: str | None = None,
        contact: str | None = None,
    ) -> None:
        self._trusted_host = next((urlsplit(name).netloc for name in map(describe, main) if is_url(name)), None)
        self._write_urls, self._contact = (update_url, store_url), contact
        self._stores: dict[str | int, Store] = {}
        self._endpoints: list[Endpoint] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for endpoint in self._endpoints:
            endpoint.connection.close()
        for store in self._stores.values():
            if isinstance(store, OxigraphStore):
                del store.store  # a traceback that kept it alive would keep its folder locked

    def store(self, place: Place) -> Store:
        key = describe(place) if as_path(place) else place if is_url(place) else id(place)
        if key not in self._stores:
            self._stores[key] = self._open(place)
        return self._stores[key]

    def _open(self, place: Place) -> Store:
        # Imports stand where they are needed, since `rdfkge query` must start quickly.
        if path := as_path(place):
            return embedded.open_current(path) or OxigraphStore.open(path)
        if isinstance(place, ox.Store):
            return OxigraphStore(place)
        if _is_instance(place, "rdflib", "Graph"):
            from rdfkge.stores.rdflib_store import RdflibStore

            return RdflibStore(place)
        if not is_url(place) and not _is_instance(place, "SPARQLWrapper", "SPARQLWrapper"):
            raise InputError(
                f"cannot use a {type(place).__name__} as a source or target; give a path, a URL, "
                "an rdflib Graph or Dataset, a pyoxigraph Store or a SPARQLWrapper"
            )
        from rdfkge.stores.endpoint import Endpoint
        from rdfkge.stores.http import Connection
        from rdfkge.stores.login import Login

        login = Login.from_environment(unasked=urlsplit(describe(place)).netloc == self._trusted_host)
        if is_url(place):
            self._endpoints.append(Endpoint(place, Connection(login, {}, contact=self._contact), *self._write_urls))
        else:
            self._endpoints.append(Endpoint.from_wrapper(place, login, *self._write_urls, self._contact))
        return self._endpoints[-1]


def _is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
