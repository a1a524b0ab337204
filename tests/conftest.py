import logging
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

import rdfkge
from rdfkge.stores import patience
from rdfkge.workdir.job import Workdir
from servers import oxigraph_server, virtuoso_server
from support import graph_content, write_towns

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

SLOW_FILES = {"installation", "interruptions", "confidence", "models", "sync", "subset", "reviews", "team", "scale"}


def pytest_collection_modifyitems(items):
    """The slow files go first, so that no core waits for one at the end."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOW_FILES)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(patience, "FIRST_PAUSE", 0.001)
    caplog.set_level(logging.INFO, "rdfkge")
    for name in [name for name in os.environ if name.startswith("RDFKGE_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def serve():
    """Starts real Oxigraph servers, which end with the test."""
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(oxigraph_server(*options))


@pytest.fixture(scope="session")
def running_virtuoso(tmp_path_factory):
    with virtuoso_server(tmp_path_factory.mktemp("virtuoso")) as server:
        yield server


@pytest.fixture
def virtuoso(running_virtuoso, monkeypatch):
    """Empty, with a cap of 100 rows and a Digest login for writing."""
    monkeypatch.setenv("RDFKGE_USER", "dba")
    monkeypatch.setenv("RDFKGE_PASSWORD", "dba")
    return running_virtuoso.emptied()


@pytest.fixture(params=["oxigraph", "virtuoso"])
def server(request, serve):
    return serve() if request.param == "oxigraph" else request.getfixturevalue("virtuoso")


@pytest.fixture(scope="session")
def towns(tmp_path_factory):
    return write_towns(tmp_path_factory.mktemp("towns"))


@pytest.fixture(scope="session")
def synced(towns, tmp_path_factory):
    """Not to be changed; `job` gives a copy."""
    workdir = tmp_path_factory.mktemp("job")
    result = rdfkge.sync(towns.data, ontology=towns.ontology, workdir=workdir)
    predicted = graph_content("predicted", workdir=workdir)
    return SimpleNamespace(result=result, workdir=workdir, store=workdir / "store", predicted=predicted)


@pytest.fixture
def job(synced, towns):
    """The synced towns in `.rdfkge`. `job(added, removed)` edits a copy of their source, and syncs."""
    shutil.copytree(synced.workdir, ".rdfkge")
    data, facts = Path(shutil.copy(towns.data, "towns.ttl")).resolve(), towns.data.read_text().splitlines()
    Workdir(".rdfkge").record(sources=[str(data)])

    def sync(added=(), removed=lambda fact: False, **options):
        facts[:] = [fact for fact in facts if not removed(fact)] + [f"{fact} ." for fact in added]
        data.write_text("\n".join(facts), encoding="utf-8")
        return rdfkge.sync(data, ontology=towns.ontology, **options)

    sync.first, sync.data = synced.result, data
    return sync
