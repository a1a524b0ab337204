"""Logging in to a store."""

import os
from collections.abc import Generator

import httpx

from rdfkge.errors import InputError


class Login(httpx.Auth):
    """Bearer, Basic or Digest. A password is sent only once the server has said how it wants it."""

    def __init__(self, user: str | None, password: str | None, token: str | None, unasked: bool) -> None:
        self._user, self._password, self._token = user, password or "", token
        self._scheme: httpx.Auth | None = None
        self._asked = unasked

    @classmethod
    def from_environment(cls, unasked: bool) -> "Login":
        user, password, token = (os.environ.get(f"RDFKGE_{name}") for name in ("USER", "PASSWORD", "TOKEN"))
        if token and not (token.strip().isascii() and token.strip().isprintable()):
            raise InputError("RDFKGE_TOKEN holds characters that an HTTP header cannot carry")
        return cls(user, password, token and token.strip(), unasked)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        if self._scheme is None and not (self._token and self._asked):
            response = yield request
            forbidden = response.status_code == httpx.codes.FORBIDDEN and self._asked
            if not (response.status_code == httpx.codes.UNAUTHORIZED or forbidden) or not (self._user or self._token):
                return
            self._asked = True
            if self._user and not self._token:
                digest = "digest" in response.headers.get("WWW-Authenticate", "").lower()
                self._scheme = (httpx.DigestAuth if digest else httpx.BasicAuth)(self._user, self._password)
        if self._scheme:
            yield from self._scheme.auth_flow(request)
        else:
            request.headers["Authorization"] = f"Bearer {self._token}"
            yield request


NO_LOGIN = httpx.Auth()
