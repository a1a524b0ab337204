"""A `pyoxigraph.Store`, or the folder of one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyoxigraph as ox

from rdfkge.errors import InputError, StoreError
from rdfkge.stores.rdf_files import output_format, parse_rdf
from rdfkge.stores.store import Answer, LocalStore, Quad, as_text, documents


class OxigraphStore(LocalStore):
    def __init__(self, store: ox.Store, name: str = "a pyoxigraph store") -> None:
        self.store, self.name = store, name

    @classmethod
    def open(cls, folder: Path) -> "OxigraphStore":
        """Opens for writing even to read, because reading beside another writer is undefined."""
        if folder.exists() and not is_store_folder(folder) and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder} exists and is not an Oxigraph store folder")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            return cls(ox.Store(folder), str(folder.resolve()))
        except (OSError, RuntimeError) as error:
            if "lock" in str(error).lower():
                raise StoreError(
                    f"the store {folder} is locked by another program; if that is a server, "
                    "give its endpoint URL instead, such as http://localhost:7878/query"
                ) from None
            raise StoreError(f"cannot open the store {folder}: {error}") from None

    @classmethod
    def from_file(cls, path: Path) -> "OxigraphStore":
        """An RDF file, loaded into memory."""
        store = ox.Store()
        store.bulk_extend(parse_rdf(path, output_format(path)))
        return cls(store, str(path))

    def query(self, text: str) -> Answer:
        return self.store.query(text)

    def update(self, text: str) -> None:
        self.store.update(text)

    def load(self, graph: str, triples: Sequence[str]) -> None:
        for document in documents(f"{triple} {graph}" for triple in triples):
            # `Store.load` would rename the blank nodes.
            self.store.extend(ox.parse(document, ox.RdfFormat.N_QUADS))

    def quads(self) -> Iterator[Quad]:
        return as_text(self.store)


def is_store_folder(folder: Path) -> bool:
    return (folder / "CURRENT").is_file() and any(folder.glob("MANIFEST-*"))
