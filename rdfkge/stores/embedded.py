"""The embedded store: immutable Oxigraph generations behind a pointer that is replaced atomically.

Oxigraph allows one writer and leaves reading beside it undefined, so nobody reads a generation until it is
closed, and nobody writes to it afterwards.
"""

import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

import pyoxigraph as ox

from rdfkge.errors import StoreError
from rdfkge.files import write_text
from rdfkge.stores.oxigraph import OxigraphStore
from rdfkge.stores.store import documents

_POINTER = "current-generation"
_GENERATION = "generation-"


def is_embedded(folder: Path) -> bool:
    return (folder / _POINTER).is_file()


def holds_other_files(folder: Path) -> bool:
    ours = (_POINTER, _GENERATION, ".draft-")
    return folder.is_file() or any(not path.name.startswith(ours) for path in folder.glob("*"))


def open_current(folder: Path) -> OxigraphStore | None:
    if not is_embedded(folder):
        return None
    try:
        return OxigraphStore(ox.Store.read_only(str(folder / _current(folder))), str(folder.resolve()))
    except (OSError, RuntimeError) as error:
        raise StoreError(f"the embedded store {folder} is damaged; delete it and sync again ({error})") from None


def write_generation(folder: Path, statements: Iterable[str]) -> None:
    previous = _current(folder) if is_embedded(folder) else None
    generation = folder / f"{_GENERATION}{uuid.uuid4().hex[:12]}"
    generation.mkdir(parents=True)
    try:
        _fill(generation, statements)
    except BaseException:
        shutil.rmtree(generation, ignore_errors=True)  # on a full disk, the room is wanted
        raise
    write_text(folder / _POINTER, generation.name)
    # The previous generation stays, for readers that have just followed the old pointer.
    for stale in folder.glob(f"{_GENERATION}*"):
        if stale.name not in (generation.name, previous):
            shutil.rmtree(stale, ignore_errors=True)


def _fill(generation: Path, statements: Iterable[str]) -> None:
    # One document, so that a blank node is the same node throughout.
    dump = generation / "import.nq"
    with dump.open("w", encoding="utf-8") as output:
        output.writelines(documents(statements))
    store = ox.Store(generation)
    store.bulk_load(path=dump, lenient=True)
    store.flush()
    dump.unlink()


def _current(folder: Path) -> str:
    return (folder / _POINTER).read_text(encoding="utf-8").strip()
