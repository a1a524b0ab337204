"""The routes."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from rdfkge.errors import InputError, RdfkgeError
from rdfkge.server.guard import Guard
from rdfkge.server.overview import overview_html
from rdfkge.server.protocol import SparqlEndpoint
from rdfkge.server.review_api import ReviewApi, json_route
from rdfkge.server.worker import Failure


def application(endpoint: SparqlEndpoint, host: str, other_hosts: Sequence[str], token: str | None) -> ASGIApp:
    state, api = endpoint.state, ReviewApi(endpoint.state)
    index = files("rdfkge.server").joinpath("static", "index.html").read_text("utf-8")

    def overview(_: Request) -> Response:
        snapshot = state.snapshot
        return HTMLResponse(overview_html(snapshot.session, snapshot.generation(), standalone=False))

    routes = [
        Route("/", lambda _: HTMLResponse(index)),
        Route("/sparql", endpoint.respond, methods=["GET", "POST"]),
        Route("/overview", overview),
        *(
            Route(f"/api/{own.__name__}", json_route(own), methods=["POST"])
            for own in (api.setup, api.queue, api.decide)
        ),
        Mount("/static", StaticFiles(packages=[("rdfkge.server", "static")])),
    ]
    handlers: dict[Any, Any] = {
        Failure: lambda _, failure: PlainTextResponse(failure.args[1], failure.args[0]),
        RdfkgeError: lambda _, error: PlainTextResponse(f"{error}.", 400 if isinstance(error, InputError) else 503),
    }
    return Guard(Starlette(routes=routes, exception_handlers=handlers), host, other_hosts, token)
