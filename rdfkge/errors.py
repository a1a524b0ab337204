"""Failures that a user can act on. Each carries the command's exit status."""


class RdfkgeError(Exception):
    exit_status = 2


class InputError(RdfkgeError, ValueError):
    """Bad usage or bad input."""


class StoreError(RdfkgeError, OSError):
    """A store could not be read completely, or could not be written."""

    exit_status = 3


class Refused(StoreError):
    """An HTTP error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status
