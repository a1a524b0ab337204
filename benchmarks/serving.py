"""Live predictions through each interface, and `rdfkge serve` under load."""

import random
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import httpx
import pyoxigraph as ox
import rdflib

import rdfkge
from harness import PROGRAMS, arguments, header, lines, row, scratch, timed, write
from rdfkge.names import SPARQL_PREFIXES

ENTITY, RELATION = "urn:rdfkge:entity:", "urn:rdfkge:relation:"
BINDINGS, CLIENTS, LOAD_SECONDS = 10_000, 16, 60


def top_ten(fact, backwards):
    s, p, o = fact.split("\t")
    given = (
        f"kge:object <{ENTITY}{o}> ; kge:topSubject ?x"
        if backwards
        else f"kge:subject <{ENTITY}{s}> ; kge:topObject ?x"
    )
    return f"{SPARQL_PREFIXES} SELECT * {{ [] {given} ; kge:predicate <{RELATION}{p}> ; kge:probability ?p }}"


def many_probabilities(facts, lots):
    """Distinct pairs of the largest predicate's subjects and objects, few of which are known."""
    predicates = [fact.split("\t")[1] for fact in facts]
    largest = max(set(predicates), key=predicates.count)
    subjects, _, objects = zip(*(fact.split("\t") for fact in facts if f"\t{largest}\t" in fact), strict=True)
    pairs = {(lots.choice(subjects), lots.choice(objects)) for _ in range(3 * BINDINGS)}
    values = " ".join(f"(<{ENTITY}{s}> <{ENTITY}{o}>)" for s, o in lots.sample(sorted(pairs), BINDINGS))
    call = f"kge:probability(?s, <{RELATION}{largest}>, ?o)"
    return f"{SPARQL_PREFIXES} SELECT ?p {{ VALUES (?s ?o) {{ {values} }} BIND ({call} AS ?p) }}"


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def megabytes(pid):
    """Of the server and its workers."""
    pids = [pid, *(p for task in Path(f"/proc/{pid}/task").iterdir() for p in (task / "children").read_text().split())]
    return sum(int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{p}/status").read_text())[1]) for p in pids) / 1000


@contextmanager
def served(workdir):
    command = [PROGRAMS / "rdfkge", "serve", "--workdir", workdir, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            root = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            with httpx.Client(base_url=root, timeout=120) as client:
                yield server.pid, client
        finally:
            server.terminate()


def under_load(minute, pid, ask, queries):
    def client(seed):
        lots, times = random.Random(seed), []
        while time.perf_counter() < end:
            times.append(seconds(ask, lots.choice(queries)))
        return times

    end, memory = time.perf_counter() + LOAD_SECONDS, []
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(client, range(CLIENTS))
        for _ in range(6):
            time.sleep(LOAD_SECONDS / 6)
            memory.append(f"{megabytes(pid):,.0f}")
        times = [own for part in clients for own in part]  # any error is raised here
    row(
        minute,
        f"{len(times) / LOAD_SECONDS:.0f}",
        f"{1000 * median(times):.0f}",
        f"{1000 * quantiles(times, n=100)[-1]:.0f}",
        "; ".join(memory),
    )


def measure(workdir, facts, seed):
    lots = random.Random(seed)
    tops = [[top_ten(fact, backwards) for fact in lots.sample(facts, 2000)] for backwards in (False, True)]
    many, functions = many_probabilities(facts, lots), rdfkge.functions(workdir)
    rdfkge.attach(graph := rdflib.Graph(), workdir)
    header("Interface", "Top 10 objects, ms", "Top 10 subjects, ms", f"{BINDINGS:,} probabilities, s")
    with served(workdir) as (pid, client):

        def over_http(query):
            client.post("/sparql", data={"query": query}).raise_for_status()

        for name, ask in {
            "HTTP": over_http,
            "`rdfkge.query`": lambda query: list(rdfkge.query(query, workdir=workdir)),
            "rdflib": lambda query: list(graph.query(query)),
        }.items():
            medians = (f"{1000 * median(seconds(ask, query) for query in own[:200]):.1f}" for own in tops)
            row(name, *medians, f"{seconds(ask, many):.2f}")
        row(
            "pyoxigraph, a row at a time",
            "",
            "",
            f"{seconds(lambda: list(ox.Store().query(many, custom_functions=functions))):.1f}",
        )
        row(
            "`rdfkge query`, with start-up",
            f"{1000 * timed('query', tops[0][0], '--workdir', workdir).seconds:.0f}",
            "",
            "",
        )
        header(f"{CLIENTS} clients, minute", "Answers a second", "Median, ms", "99th percentile, ms", "MB, every 10 s")
        for minute in (1, 2):  # caches fill in the first
            under_load(minute, pid, over_http, tops[0] + tops[1])

        header("Predictions in the queue", "Next 20, ms", "A decision, ms")
        pages, decisions = [], []
        for _ in range(40):
            start = time.perf_counter()
            page = client.post("/api/queue", json={}).json()
            pages.append(time.perf_counter() - start)
            for question in page["questions"][:5]:
                given = {"key": question["key"], "verdict": lots.choice(["accepted", "rejected"])}
                decisions.append(
                    seconds(lambda given: client.post("/api/decide", json=given).raise_for_status(), given)
                )
        row(f"{page['matching']:,}", *(f"{1000 * median(own):.0f}" for own in (pages, decisions)))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--min-confidence", default="0.5", help="a low one makes a long queue")
    parser.add_argument("--workdir", type=Path, help="of a sync of the same facts, to be used instead of a new one")
    parser.add_argument("name", nargs="?", default="codex-m")
    options = parser.parse_args()
    facts = lines(options.data / options.name / "train.tsv.gz")
    with scratch() as folder:
        if not options.workdir:
            timed("sync", write(folder / "facts.tsv", facts), "--min-confidence", options.min_confidence, folder=folder)
        measure(options.workdir or folder / ".rdfkge", facts, options.seed)
