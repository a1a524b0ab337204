"""The one HTTP transport: redirects, and every way in which a response can be a failure."""

import time
from collections.abc import Callable, Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from itertools import islice
from typing import IO, Any

import httpx

from rdfkge.errors import CutShort, InputError, Refused, StoreError, Unreachable
from rdfkge.files import stream_of
from rdfkge.stores.login import NO_LOGIN, Login
from rdfkge.version import VERSION

USER_AGENT = f"rdfkge/{VERSION}"
CONNECT_SECONDS = 10
SILENCE_SECONDS = 1800
"""A store may say nothing for this long while it counts or copies a large graph."""
_MAX_REDIRECTS = 5
_CHUNKS_AT_ONCE = 64

type Consumer[T] = Callable[[str, IO[bytes]], T]
"""Takes the media type and the body of a successful response."""


class Connection:
    def __init__(
        self, login: Login, headers: Mapping[str, str], timeout: float | None = None, contact: str | None = None
    ) -> None:
        """`headers` may hold credentials, and are guarded like the login."""
        self._login, self._headers = login, dict(headers)
        self._client = httpx.Client(
            headers={"User-Agent": f"{USER_AGENT} ({contact})" if contact else USER_AGENT},
            timeout=httpx.Timeout(timeout or SILENCE_SECONDS, connect=CONNECT_SECONDS),
        )
        self.software: str | None = None
        """The last `Server` header, in lower case. None until there has been a response."""

    def close(self) -> None:
        self._client.close()

    def request[T](
        self,
        method: str,
        url: httpx.URL,
        headers: Mapping[str, str],
        consume: Consumer[T],
        writes: bool = False,
        **body: Any,
    ) -> T:
        """A redirect keeps the method, since a POST that became a GET would do nothing."""
        at_home = True
        try:
            for _ in range(_MAX_REDIRECTS):
                login, private = (self._login, self._headers) if at_home else (NO_LOGIN, {})
                with self._client.stream(method, url, headers=private | dict(headers), auth=login, **body) as response:
                    self.software = response.headers.get("Server", "").lower()
                    if not response.next_request:
                        _raise_for_failure(response, at_home)
                        media_type = response.headers.get("Content-Type", "").split(";")[0].strip()
                        return consume(media_type, stream_of(_chunks(response)))
                onward = response.next_request.url
                at_home &= _is_same_server(url, onward)
                if (writes and not at_home) or (url.scheme, onward.scheme) == ("https", "http") or onward.userinfo:
                    advice = f"it redirects to {public(onward)}; give that URL if you mean it"
                    raise Refused(f"{public(url)} answered {response.status_code}: {advice}", response.status_code)
                url = onward
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol) as error:
            # A server that has never answered is more likely mistyped than restarting.
            kind = StoreError if self.software is None else Unreachable
            raise kind(f"cannot reach {public(url)}: {error}") from None
        except httpx.TimeoutException:
            raise CutShort(f"{public(url)} was silent for longer than the timeout") from None
        except httpx.HTTPError as error:
            raise BrokenOff(f"the exchange with {public(url)} broke off: {error or type(error).__name__}") from None
        raise StoreError(f"{public(url)} redirects in a circle")


class BrokenOff(CutShort, Unreachable):
    """Worth repeating, and after that worth asking for less."""


def parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.userinfo or (not url.host and "@" in text):
        raise InputError("a URL must not hold a login; set RDFKGE_USER and RDFKGE_PASSWORD instead")
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise InputError(f"{text.split('?')[0]!r} is not a valid http or https URL")
    return url


def public(url: httpx.URL) -> str:
    """The URL without its parameters, where some stores take an access token."""
    return str(url.copy_with(query=None, fragment=None, userinfo=b""))


def _chunks(response: httpx.Response) -> Iterator[bytes]:
    """Oxigraph sends a kilobyte at a time, so every layer that a chunk passes through shows in the time of a read."""
    assert isinstance(response.stream, httpx.SyncByteStream)
    chunks = response.iter_bytes() if "Content-Encoding" in response.headers else iter(response.stream)
    while joined := list(islice(chunks, _CHUNKS_AT_ONCE)):
        yield b"".join(joined)


def _is_same_server(url: httpx.URL, onward: httpx.URL) -> bool:
    """httpx gives a scheme's usual port as None, so this allows the step from http to https."""
    return (url.host, url.port) == (onward.host, onward.port)


def _raise_for_failure(response: httpx.Response, at_home: bool) -> None:
    url, status = public(response.request.url), response.status_code
    if response.is_success:
        if "deadlock" in response.headers.get("X-SQL-Message", ""):  # Virtuoso's, which comes with status 200
            raise Unreachable(f"{url} gave up a request that met another in a deadlock")
        if status == httpx.codes.PARTIAL_CONTENT or {"x-sql-state", "x-sparql-maxrows"} & set(response.headers):
            raise CutShort(f"{url} cut its answer short, at a row cap or a time limit")
        return
    if status not in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        advice = " ".join(next(response.iter_text(), "").split())[:300] or "it gave no reason"
    elif at_home:
        advice = "it may be read-only, or need RDFKGE_USER and RDFKGE_PASSWORD, or RDFKGE_TOKEN"
    else:
        advice = "a login does not follow a redirect to another server; give that URL if you mean it"
    raise Refused(f"{url} answered {status} {response.reason_phrase}: {advice}", status, _retry_after(response))


def _retry_after(response: httpx.Response) -> float:
    """The header holds seconds or a date (RFC 9110, 10.2.3)."""
    value = response.headers.get("Retry-After", "").strip()
    if date := parsedate_tz(value):
        return mktime_tz(date) - time.time()
    return float(value) if value.isdecimal() else 0
