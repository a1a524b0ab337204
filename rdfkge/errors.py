"""Failures that a user can act on. Each carries the command's exit status."""

from collections.abc import Iterator
from contextlib import contextmanager


class RdfkgeError(Exception):
    exit_status = 2


class InputError(RdfkgeError, ValueError):
    """Bad usage or bad input."""


class StoreError(RdfkgeError, OSError):
    """A store could not be read completely, or could not be written."""

    exit_status = 3


class Refused(StoreError):
    """An HTTP error status."""

    def __init__(self, message: str, status: int, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class CutShort(StoreError):
    """An answer that is not whole, whatever its status."""


class Unreachable(StoreError):
    """A store that has served a request before does not do so now."""


@contextmanager
def as_store_error(failure: str) -> Iterator[None]:
    """For stores in this process, which fail as files do."""
    try:
        yield
    except RdfkgeError:
        raise
    except OSError as error:
        raise StoreError(f"{failure}: {error.strerror or error}") from None
