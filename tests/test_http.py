"""Logins, redirects and waiting."""

import gzip
import hashlib
import time
from email.utils import formatdate
from pathlib import Path
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from SPARQLWrapper import SPARQLWrapper

import rdfkge
from imitations import BASIC, BEARER, SECRET, USER
from rdfkge import InputError, StoreError
from rdfkge.stores import patience
from servers import free_port, proxy
from support import CASES, read, triples_in

CLASH = CASES / "disjoint-clash.ttl"
LOGINS = [({"RDFKGE_USER": USER, "RDFKGE_PASSWORD": SECRET}, BASIC), ({"RDFKGE_TOKEN": SECRET}, BEARER)]


@pytest.mark.parametrize(("environment", "expected"), LOGINS)
def test_credentials_are_used_and_go_nowhere_else(serve, monkeypatch, caplog, environment, expected):
    seen_by_source = set()

    def guard(request, forward):
        return forward() if request.headers["Authorization"] == expected else (401, {"WWW-Authenticate": "Basic"}, b"")

    def watch(request, forward):
        seen_by_source.add(request.headers["Authorization"])
        return forward()

    private = serve()
    with proxy(serve().load(CLASH), watch) as source, proxy(private, guard) as into:
        with pytest.raises(StoreError, match=r"401.*RDFKGE_USER"):
            rdfkge.sync(source, into=into)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        assert rdfkge.sync(source, into=into).entailed == 4
    assert seen_by_source == {None}
    saved = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"s3cret" not in saved and "s3cret" not in caplog.text + str(private.dump())


def test_a_digest_login(serve, monkeypatch):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def guard(request, forward):
        scheme, _, rest = (request.headers["Authorization"] or "").partition(" ")
        assert scheme != "Basic"
        sent = parse_keqv_list(parse_http_list(rest))
        secret, asked = md5("ada", "store", "s3cret"), md5(request.command, request.path)
        if sent and sent["response"] == md5(secret, "n1", sent["nc"], sent["cnonce"], "auth", asked):
            return forward()
        return 401, {"WWW-Authenticate": 'Digest realm="store", nonce="n1", qop="auth"'}, b""

    monkeypatch.setenv("RDFKGE_USER", "ada")
    monkeypatch.setenv("RDFKGE_PASSWORD", "s3cret")
    with proxy(serve().load(CLASH), guard) as url:
        assert rdfkge.sync(url).entailed == 4


def test_a_login_in_a_url_is_refused_without_repeating_it():
    with pytest.raises(InputError, match="RDFKGE_USER") as refusal:
        rdfkge.sync("http://ada:s3cret@127.0.0.1/query")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(("environment", "expected"), [*LOGINS, ({}, "Own secret")])
@pytest.mark.parametrize("other_asks", [False, True])
def test_credentials_do_not_follow_a_redirect_to_another_server(serve, monkeypatch, environment, expected, other_asks):
    server, seen = serve().load(CLASH), set()
    for name, value in environment.items():
        monkeypatch.setenv(name, value)

    def other(request, forward):
        seen.add(request.headers["Authorization"])
        return (401, {"WWW-Authenticate": "Basic"}, b"") if other_asks else forward()

    def first(request, _):
        if request.headers["Authorization"] != expected:
            return 401, {"WWW-Authenticate": "Basic"}, b""
        return 302, {"Location": elsewhere.replace("/query", request.path)}, b""

    with proxy(server, other) as elsewhere, proxy(server, first) as url:
        source = url if environment else SPARQLWrapper(url)
        if not environment:
            source.addCustomHttpHeader("Authorization", expected)
        if not other_asks:
            assert read(source).fingerprint == read(CLASH).fingerprint
        with pytest.raises(StoreError, match="a login does not follow" if other_asks else "redirects to"):
            rdfkge.sync(source)
    assert seen == {None} and len(server.dump()) == len(triples_in(CLASH))


def test_a_redirect_on_the_same_server_keeps_method_and_login(serve, monkeypatch):
    def meddle(request, forward):
        if request.path.startswith("/old"):
            return 301, {"Location": request.path.removeprefix("/old")}, b""
        return forward() if request.headers["Authorization"] == BEARER else (401, {}, b"")

    monkeypatch.setenv("RDFKGE_TOKEN", SECRET)
    with proxy(serve().load(CLASH), meddle, "/old/query") as url:
        assert rdfkge.sync(url).entailed == 4


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_is_obeyed(serve, monkeypatch, form):
    waits, answers = [], [(429, {"Retry-After": "120" if form == "seconds" else formatdate(time.time() + 120)}, b"")]
    with proxy(serve().load(CLASH), lambda _, forward: answers.pop() if answers else forward()) as url:
        monkeypatch.setattr(patience, "time", type("Clock", (), {"sleep": waits.append}))
        assert read(url).fingerprint == read(CLASH).fingerprint
    assert waits == [pytest.approx(120, abs=10)]


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        ((429, {"Retry-After": "86400"}, b""), "left alone for 86,400 s", 1),
        ((429, {}, b"slow down"), "429 Too Many Requests: slow down", 9),
        ((503, {}, b""), "503 Service Unavailable", 7),
        ((200, {"X-SQL-State": "00000", "X-SQL-Message": "SR172: Transaction deadlocked"}, b""), "deadlock", 7),
        ((404, {}, b""), "404", 1),
        ((307, {"Location": "/query"}, b""), "in a circle", 5),
        ((200, {"Content-Type": "text/html"}, b"<p>"), "is it the query URL", 1),
    ],
)
def test_giving_up(serve, answer, message, requests):
    seen = []
    with proxy(serve(), lambda request, _: seen.append(request) or answer) as url:
        with pytest.raises(StoreError, match=message):
            read(url)
        assert len(seen) == requests


@pytest.mark.parametrize(
    ("asked", "spoil", "message"),
    [
        ("CONSTRUCT", lambda headers, body: (headers, b""), "counts 1 triples but sent 0"),
        ("CONSTRUCT", lambda headers, body: (headers, body[:-9]), "cut short or malformed"),
        ("CONSTRUCT", lambda headers, body: (headers | {"Content-Length": "9999"}, body), "broke off"),
        ("COUNT", lambda headers, body: (headers | {"X-SQL-State": "S1TAT"}, body), "cut its answer short"),
        ("COUNT", lambda headers, body: (headers, b'{"head":{"vars":["n"]},"results":{"bindings":[]}}'), "a number"),
    ],
)
def test_answers_that_are_never_whole(serve, asked, spoil, message):
    def meddle(request, forward):
        status, headers, body = forward()
        return (status, *spoil(headers, body)) if asked in request.query else (status, headers, body)

    with proxy(serve().load(CLASH), meddle) as url, pytest.raises(StoreError, match=message):
        read(url)


def test_compressed_answers(serve):
    def meddle(_, forward):
        status, headers, body = forward()
        return status, headers | {"Content-Encoding": "gzip"}, gzip.compress(body)

    with proxy(serve().load(CLASH), meddle) as url:
        assert read(url).fingerprint == read(CLASH).fingerprint


def test_an_unreachable_endpoint():
    with pytest.raises(StoreError, match="cannot reach"):
        read(f"http://127.0.0.1:{free_port()}/query")
