"""The embedded store: immutable Oxigraph generations behind a pointer that is replaced atomically.

Oxigraph allows one writer and leaves reading beside it undefined, so nobody reads a generation until it is
closed, and nobody writes to it afterwards. A run makes a base generation, `generation-ID`. Reviews are added to
a copy of it made of hard links, `generation-ID+ID`.
"""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyoxigraph as ox

from rdfkge.errors import StoreError
from rdfkge.files import write_text
from rdfkge.memory import headroom
from rdfkge.stores.oxigraph import OxigraphStore
from rdfkge.stores.store import batches, documents

_POINTER, _LOCK = "current-generation", "lock"
_GENERATION = "generation-"
_COPIES_KEPT = 3
_BYTES_PER_LOADED, _MOST_HELD_BY_LOADER, _SMALLEST_PIECE = 2000, 2_000_000, 50_000
"""In statements. Where memory is short, they are loaded in pieces."""


def is_embedded(folder: Path) -> bool:
    return (folder / _POINTER).is_file()


def holds_other_files(folder: Path) -> bool:
    ours = (_POINTER, _GENERATION, ".draft-")
    return folder.is_file() or any(not path.name.startswith(ours) and path.name != _LOCK for path in folder.glob("*"))


def current_generation(folder: Path) -> Path:
    return folder / (folder / _POINTER).read_text(encoding="utf-8").strip()


def base_of(generation: Path) -> Path:
    return generation.with_name(generation.name.partition("+")[0])


def open_current(folder: Path) -> OxigraphStore | None:
    if not is_embedded(folder):
        return None
    try:
        return OxigraphStore(ox.Store.read_only(str(current_generation(folder))), str(folder.resolve()))
    except (OSError, RuntimeError) as error:
        raise StoreError(f"the embedded store {folder} is damaged; delete it and sync again ({error})") from None


def write_generation(folder: Path, statements: Iterable[str], reviews: Callable[[], list[str]]) -> None:
    """Statements are N-Quads without the dot. `reviews` is called once nobody else can change them."""
    base = folder / f"{_GENERATION}{uuid.uuid4().hex[:12]}"
    base.mkdir(parents=True)
    with _removed_on_failure(base):
        _fill(base, statements)
        with _locked(folder):
            previous = base_of(current_generation(folder)) if is_embedded(folder) else None
            _switch(base, reviews())
    # The previous run's generations stay, for readers that have just followed the old pointer.
    for stale in folder.glob(f"{_GENERATION}*"):
        if base_of(stale) not in (base, previous):
            shutil.rmtree(stale, ignore_errors=True)


def replace_reviews(folder: Path, reviews: Callable[[], list[str]]) -> None:
    with _locked(folder):
        _switch(base_of(current_generation(folder)), reviews())


def _switch(base: Path, reviews: list[str]) -> None:
    generation = base
    if reviews:
        generation = base.with_name(f"{base.name}+{uuid.uuid4().hex[:12]}")
        with _removed_on_failure(generation):
            ox.Store.read_only(str(base)).backup(generation)
            _fill(generation, reviews)
    write_text(base.parent / _POINTER, generation.name)
    copies = sorted(base.parent.glob(f"{base.name}+*"), key=lambda copy: (copy == generation, copy.stat().st_mtime_ns))
    for stale in copies[:-_COPIES_KEPT]:
        shutil.rmtree(stale, ignore_errors=True)


def _fill(generation: Path, statements: Iterable[str]) -> None:
    store, piece, rest = ox.Store(generation), generation / "piece.nq", generation / "rest.nq"
    affordable = max(_SMALLEST_PIECE, headroom() // _BYTES_PER_LOADED)
    with rest.open("w", encoding="utf-8") as later:
        if affordable >= _MOST_HELD_BY_LOADER:
            later.writelines(documents(statements))
        else:
            for part in batches(statements, affordable):
                # A blank node is the same node only within one document.
                later.writelines(documents(statement for statement in part if "_:" in statement))
                with piece.open("w", encoding="utf-8") as now:
                    now.writelines(documents(statement for statement in part if "_:" not in statement))
                store.bulk_load(path=piece, lenient=True)
                piece.unlink()
    store.bulk_load(path=rest, lenient=True)
    store.flush()
    rest.unlink()


@contextmanager
def _removed_on_failure(generation: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if not (
            is_embedded(generation.parent) and current_generation(generation.parent).name.startswith(generation.name)
        ):
            shutil.rmtree(generation, ignore_errors=True)  # on a full disk, the room is wanted
        raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock  # slow to import, and `rdfkge query` must start quickly

    with FileLock(folder / _LOCK):
        yield
