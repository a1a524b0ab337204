import logging
import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from support import oxigraph_server, write_towns

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "rdfkge")
    for name in [name for name in os.environ if name.startswith("RDFKGE_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def serve():
    """Starts real Oxigraph servers, which end with the test."""
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(oxigraph_server(*options))


@pytest.fixture(scope="session")
def towns(tmp_path_factory):
    return write_towns(tmp_path_factory.mktemp("towns"))
