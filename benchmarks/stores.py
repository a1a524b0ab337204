"""Reading from an in-memory Oxigraph server beside SPARQLWrapper, and publishing beside the store's own work."""

import random
import subprocess
import sys
import time
from statistics import median

import httpx

from harness import arguments, header, lines, oxigraph_with, row
from rdfkge.names import RESULT_GRAPHS, GraphNames
from rdfkge.prediction.results import Findings, Prediction
from rdfkge.provenance.descriptions import Run, provenance_graph
from rdfkge.stores.places import Places
from rdfkge.stores.staged_target import StagedTarget
from rdfkge.stores.store import document
from rdfkge.stores.target import Publication

READERS = {
    "rdfkge": """
from rdfkge.settings import Reading
from rdfkge.stores.places import Places
from rdfkge.stores.reading import read_source
with Places([url]) as places:
    print(len(read_source([url], Reading(), places).triples))""",
    "SPARQLWrapper, JSON": """
from SPARQLWrapper import JSON, SPARQLWrapper
wrapper = SPARQLWrapper(url, returnFormat=JSON)
wrapper.setQuery("SELECT ?s ?p ?o { ?s ?p ?o }")
print(len(wrapper.queryAndConvert()["results"]["bindings"]))""",
}
PEAK = """
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1], flush=True)
import os; os._exit(0)"""
REPEATS = 3


def read(url, code):
    """A whole process, from its start to the last triple."""
    start = time.perf_counter()
    output = subprocess.run(
        [sys.executable, "-c", f"url = {url!r}{code}{PEAK}"], capture_output=True, check=True
    ).stdout
    return time.perf_counter() - start, *map(int, output.split())


def reading(title, triples):
    with oxigraph_with(triples) as url:
        runs = [[read(url, code) for code in READERS.values()] for _ in range(REPEATS)]
    for name, own in zip(READERS, zip(*runs, strict=True), strict=True):
        seconds, count, kilobytes = map(median, zip(*own, strict=True))
        row(title, name, f"{count:,}", f"{seconds:.2f}", f"{kilobytes / 1000:.0f}")


def findings(count):
    """Made up, with as much provenance as real ones have: two rules and three facts each."""
    lots = random.Random(0)

    def triple():
        return tuple(
            f"<http://example.org/{kind}{lots.randrange(n)}>" for kind, n in zip("epe", (10**6, 50, 10**6), strict=True)
        )

    facts = [triple() for _ in range(count)]
    return Findings(
        [
            Prediction(
                triple(),
                (f"Subject {n}", "predicate", f"Object {n}"),
                lots.random(),
                lots.random(),
                f"Because {n} " + "of some facts and a rule " * 6,
                tuple(lots.sample(facts, 3)),
                tuple(map(str, lots.sample(range(3000), 2))),
            )
            for n in range(count)
        ]
    )


def graphs_of(found):
    graphs = dict.fromkeys(RESULT_GRAPHS, ())
    graphs["predicted"] = (" ".join(item.triple) for item in found.predictions)
    graphs["provenance"] = provenance_graph(Run("run", [], "", 0, {}, *["2027-01-01T00:00:00Z"] * 2), found)
    return graphs


def stores_own(url, bodies):
    """One POST of ready bytes for each graph, and one COPY request."""
    with httpx.Client(base_url=url.removesuffix("query"), timeout=600) as client:
        start = time.perf_counter()
        for name, body in bodies.items():
            headers = {"Content-Type": "application/n-triples"}
            client.post(f"store?graph=urn:staging:{name}", content=body, headers=headers).raise_for_status()
        copies = " ; ".join(f"COPY <urn:staging:{name}> TO <urn:live:{name}>" for name in bodies)
        client.post("update", data={"update": copies}).raise_for_status()
        return time.perf_counter() - start


def ours(url, found):
    """From the predictions to a verified, published and tidied store."""
    with Places([url]) as places:
        start = time.perf_counter()
        target = StagedTarget(places.store(url), GraphNames(), False, "benchmark")
        target.prepare(dry_run=False)
        target.publish(Publication("run", {}, graphs_of(found)), None)
        return time.perf_counter() - start


def publishing(count):
    found = findings(count)
    bodies = {name: document(triples).encode() for name, graph in graphs_of(found).items() if (triples := list(graph))}
    seconds = []
    for _ in range(REPEATS):
        with oxigraph_with([]) as url:
            own = stores_own(url, bodies)
        with oxigraph_with([]) as url:
            seconds.append((own, ours(url, found)))
    own, whole = map(median, zip(*seconds, strict=True))
    triples = sum(body.count(b"\n") for body in bodies.values())
    row(f"{count:,}", f"{triples:,}", f"{own:.2f}", f"{whole:.2f}", f"{whole / own:.2f}")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=["read", "publish"])
    options = parser.parse_args()
    if "read" in options.parts:
        header("Data", "Client", "Triples", "Seconds", "MB")
        university = lines(*sorted((options.data / "lubm").glob("*.nt.gz")))
        reading("LUBM x10", [line.replace("University0.", f"University{n}.") for n in range(10) for line in university])
        reading("dbpedia-music", lines(*(options.data / "dbpedia-music").glob("*.nt.gz")))
    if "publish" in options.parts:
        header("Predictions", "Triples", "The store's load and copy, s", "rdfkge, s", "Ratio")
        for count in (1000, 100_000):
            publishing(count)
