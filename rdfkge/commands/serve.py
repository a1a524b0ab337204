import os
import socket
from collections.abc import Sequence
from contextlib import closing

import uvicorn

from rdfkge.errors import InputError
from rdfkge.progress import log
from rdfkge.server.app import application
from rdfkge.server.guard import MAX_REQUEST_BYTES, is_loopback
from rdfkge.server.protocol import SparqlEndpoint
from rdfkge.server.state import State
from rdfkge.server.workers import Workers
from rdfkge.settings import DEFAULT_PORT, DEFAULT_WORKDIR, FilePath, as_tuple, parse_duration, require
from rdfkge.workdir.job import Workdir

_SHORTEST_TOKEN = 12


def serve(
    workdir: FilePath = DEFAULT_WORKDIR,
    port: int = DEFAULT_PORT,
    host: str = "127.0.0.1",
    token: str | None = None,
    allow_host: str | Sequence[str] | None = None,
    timeout: str | float = 60,
    max_answer: int = 100,
) -> None:
    """Serve SPARQL at /sparql and the review page at /, until interrupted.

    A `host` beyond this machine, or an `allow_host` name, needs a `token`, which defaults to $RDFKGE_SERVE_TOKEN.
    `timeout` limits a query's time, and `max_answer` its answer, in MB.
    """
    seconds, token = parse_duration(timeout, "timeout"), token or os.environ.get("RDFKGE_SERVE_TOKEN")
    require(0 <= port <= 65535, "port", "0 to 65535")
    require(max_answer >= 1, "max-answer", "at least 1")
    if (not is_loopback(host) or allow_host) and len(token or "") < _SHORTEST_TOKEN:
        raise InputError(
            f"to serve other machines, set RDFKGE_SERVE_TOKEN to a secret of {_SHORTEST_TOKEN} or more characters"
        )
    home = Workdir(workdir)
    home.run_description()
    with _listener(host, port) as listener, closing(Workers()) as workers, closing(State(home)) as state:
        app = application(
            SparqlEndpoint(state, workers, seconds, max_answer * 10**6), host, as_tuple(allow_host), token
        )
        root = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("Review at %s/ and query at %s/sparql. Ctrl-C stops.", root, root)
        config = uvicorn.Config(
            app,
            http="h11",
            ws="none",
            lifespan="off",
            log_level="error",  # an access log would hold tokens
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
            h11_max_incomplete_event_size=MAX_REQUEST_BYTES,
        )
        uvicorn.Server(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host} at port {port}: {error.strerror}; choose another --port") from None
    # Connections inherit this. asyncio sets it only on sockets that name their protocol.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
