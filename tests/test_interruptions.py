"""Publishing that fails, is killed, stalls, or meets another run."""

import itertools
import multiprocessing
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import rdfkge
from rdfkge import StoreError
from rdfkge.stores import claim
from servers import SOURCE_GRAPH, proxy
from support import EX, GRAPH, graph_content, rows, turtle

# No links between things, so nothing is trained. Each version entails, and violates, something of its own.
ONTOLOGY = ":code rdfs:domain :Item, :Place . :Item owl:disjointWith :Place ."
REVIEW = f"INSERT DATA {{ GRAPH <{GRAPH}reviews> {{ <{EX}a> <{EX}b> <{EX}c> }} }}"


def set_version(server, version):
    server.update(f"DELETE WHERE {{ GRAPH <{SOURCE_GRAPH}> {{ ?s <{EX}code> ?o }} }}")
    server.state(" . ".join(f'<{EX}v{version}-{n}> <{EX}code> "x"' for n in range(1 + version % 3)))


def version_file(version):
    facts = "".join(f':v{version}-{n} :code "x" . ' for n in range(1 + version % 3))
    return turtle(ONTOLOGY + facts, f"{version}.ttl")


def entailed_by(version):
    return {f":v{version}-{n} a :{name}" for n in range(1 + version % 3) for name in ("Item", "Place")}


def require_one_of(server, *versions):
    """Each graph is whole. A store without rollback may show graphs of two runs."""
    assert graph_content("entailed", server.url) in map(entailed_by, versions)
    focuses = {row[2].removeprefix(EX) for row in rows("violations", server.url)}
    assert focuses in [{triple.split()[0][1:] for triple in entailed_by(version)} for version in versions]
    assert len({row[0] for row in rows("provenance", server.url)}) == 1


def require_tidy(server):
    assert not [
        quad for quad in server.dump() if any(word in quad for word in (":staging:", "filling", "staged", ":claim:"))
    ]


def not_ours(server):
    return {quad for quad in server.dump() if f"<{GRAPH}" not in quad or quad.endswith("reviews> .")}


@pytest.fixture(autouse=True)
def quick_claims(monkeypatch):
    monkeypatch.setattr(claim, "POLL_SECONDS", 0.02)


@pytest.mark.parametrize("fault", ["kill", "fail"])
@pytest.mark.parametrize("takes_effect", [False, True])
def test_a_fault_at_every_write_loses_nothing(server, fault, takes_effect):
    """Sometimes the next run suffers a fault too, at a random request, and a third has to finish the work."""
    lots, plan = random.Random(f"{fault} {takes_effect}"), {}

    def meddle(request, forward):
        if plan and (plan["any"] or not request.query):
            plan["left"] -= 1
        if not plan or plan["left"] > 0:
            return forward()
        if takes_effect and not plan.get("struck"):
            forward()
        plan["struck"] = True
        return plan["victim"].kill() if fault == "kill" else lots.choice([None, (500, {}, b""), (503, {}, b"")])

    def struck_at(request, of_any_kind):
        plan.update(left=request, any=of_any_kind)
        if fault == "kill":
            plan["victim"] = multiprocessing.get_context("fork").Process(target=rdfkge.sync, args=[url])
            plan["victim"].start()
            plan["victim"].join()
            assert plan["victim"].exitcode == (-9 if plan.get("struck") else 0)
        else:
            try:
                rdfkge.sync(url)
            except StoreError:
                assert plan["struck"]
        struck = plan.get("struck")
        plan.clear()
        return struck

    server.load(turtle(ONTOLOGY), graph=SOURCE_GRAPH).update(REVIEW)
    set_version(server, 0)
    with proxy(server, meddle) as url:
        rdfkge.sync(url)
        for version in itertools.count(1):
            set_version(server, version)
            untouched = not_ours(server)
            if not struck_at(version, of_any_kind=False):
                break
            require_one_of(server, version - 1, version)
            if version % 3 == 0:
                struck_at(lots.randrange(15, 70), of_any_kind=True)
            require_one_of(server, version - 1, version)
            rdfkge.sync(url)
            require_one_of(server, version)
            require_tidy(server)
            assert not_ours(server) == untouched
    assert version > 15


@pytest.mark.parametrize("takes_effect", [False, True])
def test_a_passing_fault_at_every_write_is_overcome(server, takes_effect):
    seen = set()

    def meddle(request, forward):
        if (request.path, request.body) in seen or request.query:
            return forward()
        seen.add((request.path, request.body))
        answer = forward() if takes_effect else None
        return answer if answer and answer[0] >= 400 else None

    with proxy(server, meddle) as url:
        for version in (1, 2):
            rdfkge.sync(version_file(version), into=url, workdir=str(version))
            require_one_of(server, version)
    require_tidy(server)


def test_a_copy_request_that_stops_halfway_is_rolled_forward(server):
    def meddle(request, forward):
        if b"COPY" not in request.body:
            return forward()
        request.body = b" ; ".join(request.body.split(b" ; ")[:2])
        forward()
        return 400, {}, b"the second COPY failed"

    rdfkge.sync(version_file(1), into=server.url, workdir="first")
    with proxy(server, meddle) as url, pytest.raises(StoreError):
        rdfkge.sync(version_file(2), into=url)
    assert graph_content("entailed", server.url) == entailed_by(2)
    assert any("staged" in triple for triple in graph_content("meta", server.url))
    assert not rdfkge.sync(version_file(2), into=server.url).changed
    require_one_of(server, 2)
    require_tidy(server)


def test_losing_a_graph_before_the_copy_never_empties_a_live_graph(server):
    def meddle(request, forward):
        if b"CREATE" in request.body:
            ticket = request.body.decode().split()[3]
            server.update(f"CLEAR GRAPH {ticket.replace('ticket', 'entailed')}")
        return forward()

    rdfkge.sync(version_file(1), into=server.url, workdir="first")
    with proxy(server, meddle) as url, pytest.raises(StoreError, match="lost staged triples"):
        rdfkge.sync(version_file(2), into=url)
    require_one_of(server, 1)
    rdfkge.sync(version_file(2), into=server.url)
    require_one_of(server, 2)
    require_tidy(server)


def test_runs_at_once_do_not_mix(server):
    def sync(version):
        return rdfkge.sync(files[version], into=server.url, workdir=f"job{version}")

    files = [version_file(version) for version in range(12)]
    for first in range(0, 12, 4):
        with ThreadPoolExecutor(4) as pool:
            results = dict(zip(range(first, first + 4), pool.map(sync, range(first, first + 4)), strict=True))
        (run,) = {row[0] for row in rows("provenance", server.url)}
        (winner,) = [version for version, result in results.items() if run.endswith(result.run)]
        require_one_of(server, winner)
        require_tidy(server)
        assert not sync(winner).changed


@pytest.mark.parametrize("stalls_at", [b"<urn:rdfkge:violation", b"staged", b"CREATE", b"COPY", b"DROP SILENT"])
def test_a_stalled_run_that_wakes_after_another_has_published_changes_nothing(server, monkeypatch, stalls_at):
    monkeypatch.setattr(claim, "SILENCE_SECONDS", 0.3)
    stalled, resume = threading.Event(), threading.Event()

    def meddle(request, forward):
        if stalls_at in request.body:
            stalled.set()
            resume.wait(60)
        return forward()

    with proxy(server, meddle) as url, ThreadPoolExecutor(1) as pool:
        slow = pool.submit(rdfkge.sync, version_file(1), into=url, workdir="slow")
        assert stalled.wait(60)
        try:
            rdfkge.sync(version_file(2), into=server.url)
        finally:
            resume.set()
        with pytest.raises(StoreError, match="another took over"):
            slow.result()
    require_one_of(server, 2)
    require_tidy(server)
    assert not rdfkge.sync(version_file(2), into=server.url).changed
