"""Who may ask. A page on another site must be able neither to read from this server nor to decide for its user."""

import base64
import ipaddress
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rdfkge.server.worker import Failure

MAX_REQUEST_BYTES = 2_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


async def limited_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise Failure(413, f"The request is over the limit of {MAX_REQUEST_BYTES / 1e6:g} MB.")
    return bytes(body)


class Guard:
    def __init__(self, app: ASGIApp, host: str, other_hosts: Sequence[str], token: str | None) -> None:
        self._app, self._token, self._is_public = app, token, not is_loopback(host)
        own_names = [socket.gethostname(), socket.getfqdn()] if self._is_public else []
        self._hosts = {name.lower() for name in (host, *other_hosts, *own_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        if not self._is_own(host := headers.get("Host", "")):
            return PlainTextResponse("This server does not go by that name. Start it with --allow-host NAME.", 421)
        # A link from elsewhere may open the page, but nothing else.
        is_visit = request.method == "GET" and request.scope["path"] == "/"
        from_elsewhere = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not is_visit
        if from_elsewhere or headers.get("Origin", f"//{host}").partition("//")[2].lower() != host.lower():
            return PlainTextResponse("Requests from other sites' pages are refused.", 403)
        if self._token and not any(secrets.compare_digest(given, self._token.encode()) for given in _tokens(request)):
            advice = "This server needs its token: as a Bearer token, as the password, or as ?token= in the URL."
            return PlainTextResponse(advice, 401, {"WWW-Authenticate": 'Basic realm="rdfkge", charset="UTF-8"'})
        return None

    def _is_own(self, host: str) -> bool:
        """A foreign name may have been pointed at this machine. An address cannot have been."""
        with suppress(ValueError):
            name = "" if "@" in host else urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or is_loopback(name) or (self._is_public and bool(ipaddress.ip_address(name)))
        return False


def _tokens(request: Request) -> list[bytes]:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    found = [request.query_params.get("token", "").encode(), value.encode() if scheme.lower() == "bearer" else b""]
    with suppress(ValueError):
        found += [base64.b64decode(value).partition(b":")[2]] if scheme.lower() == "basic" else []
    return found
