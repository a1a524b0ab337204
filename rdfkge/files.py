"""Files and streams. A reader of a file that is replaced sees the old content or the new, never a part."""

import hashlib
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


@contextmanager
def replacing(path: Path, *failures: type[Exception]) -> Iterator[Path]:
    """Yield a path to fill. It replaces `path` if the block succeeds. `failures` become an OSError."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except failures as error:
        raise OSError(f"cannot write {path}: {error}") from None
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """Raises what `replacing` would."""
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.resolve().parent).close()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def file_digest(path: str | os.PathLike[str]) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def stream_of(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Stream(chunks), 1 << 16)


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
