"""The bytes of a file, compressed or not, within limits that protect the parsers and the machine."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from rdfkge.errors import InputError, RdfkgeError
from rdfkge.files import stream_of

MAX_EXPANSION, _EXPANSION_ALLOWANCE = 500, 1 << 27
MAX_LINE_BYTES = 1 << 24
"""It is also pyoxigraph's limit for one term."""
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_CHUNK_BYTES = 1 << 20


def opener(path: Path) -> Callable[..., Any]:
    return _OPENERS.get(path.suffix.lower(), open)


def content_suffix(path: Path) -> str:
    """The suffix that names the syntax, in lower case and without its dot."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()[1:]


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except RdfkgeError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def chunks_of(path: Path) -> Iterator[bytes]:
    """Without a UTF-8 byte order mark."""
    with naming_failures(path), opener(path)(path, "rb") as file:
        room = _EXPANSION_ALLOWANCE + MAX_EXPANSION * path.stat().st_size if path.is_file() else float("inf")
        yield file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8) + file.read(_CHUNK_BYTES)
        for chunk in iter(partial(file.read, _CHUNK_BYTES), b""):
            if (room := room - len(chunk)) < 0:
                raise InputError(f"{path} unpacks to over {MAX_EXPANSION} times its size, which no real data does")
            yield chunk


def whole_lines(chunks: Iterator[bytes], place: object) -> Iterator[bytes]:
    """The same bytes, cut only at the ends of lines."""
    rest = b""
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r") + 1:
            yield rest + chunk[:end]
            rest = b""
        if len(rest := rest + chunk[end:]) > MAX_LINE_BYTES:
            raise InputError(f"{place} has a line of over {MAX_LINE_BYTES >> 20} MB")
    yield rest


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with naming_failures(path):
        yield io.TextIOWrapper(stream_of(whole_lines(chunks_of(path), path)), "utf-8", newline="")
