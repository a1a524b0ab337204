"""Trying again after a failure that may pass."""

import time
from collections.abc import Callable
from itertools import count

from rdfkge.errors import CutShort, Refused, StoreError, Unreachable
from rdfkge.progress import log

FIRST_PAUSE = 0.25
"""Seconds. Each further pause is twice as long."""
LONGEST_WAIT = 900
"""Seconds that a server may ask us to wait."""
RETRIES = 6
# A 500 is usually the store's last word on a request, but Virtuoso also reports a deadlock so.
_RETRIES_BY_STATUS = {408: RETRIES, 429: RETRIES + 2, 500: 2, 502: RETRIES, 503: RETRIES, 504: 2}
_WORTH_MENTIONING = 2


def patiently[T](attempt: Callable[[], T]) -> T:
    for failures in count():
        try:
            return attempt()
        except (Refused, Unreachable) as error:
            retries, asked = _allowance(error)
            if failures >= retries:
                raise
            if asked > LONGEST_WAIT:
                raise StoreError(f"{error}. It asks to be left alone for {asked:,.0f} s; try again then") from None
            if max(asked, FIRST_PAUSE * 2**failures) >= _WORTH_MENTIONING:
                log.info("Waiting to try again, because %s.", error)
            pause(failures, at_least=asked)
    raise AssertionError


def _allowance(error: StoreError) -> tuple[int, float]:
    """How often to try again, and the seconds that the server asks us to wait."""
    return (_RETRIES_BY_STATUS.get(error.status, 0), error.retry_after) if isinstance(error, Refused) else (RETRIES, 0)


def pause(failures: int, at_least: float = 0) -> None:
    time.sleep(max(at_least, FIRST_PAUSE * 2**failures))


def may_be_too_much(error: StoreError) -> bool:
    """Whether a smaller query might succeed. Stores and gateways report their limits in all these ways."""
    return isinstance(error, CutShort) or (isinstance(error, Refused) and error.status in (500, 502, 504))
