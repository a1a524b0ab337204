"""What the benchmarks share: the data, timed commands, a server, and results as a Markdown table."""

import argparse
import gzip
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

import rdfkge

PROGRAMS = Path(sys.executable).parent
ROOT = Path(__file__).resolve().parent.parent
PREDICTIONS = """SELECT ?s ?p ?o ?confidence { GRAPH <urn:rdfkge:graph:provenance> {
    ?x kge:confidence ?confidence ; rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o } } ORDER BY DESC(?confidence)"""


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="a folder for each data set")
    parser.add_argument("--seed", type=int, default=1, help="chooses the facts to remove")
    return parser


def lines(*paths):
    """Distinct, in order."""
    found = {}
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as text:
            found |= dict.fromkeys(line.strip() for line in text if line.strip())
    return list(found)


def remove(facts, share, seed):
    """The facts that stay, and the set of those removed."""
    removed = set(random.Random(seed).sample(facts, round(share * len(facts))))
    return [fact for fact in facts if fact not in removed], removed


def write(path, rows):
    path.write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")
    return path


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@dataclass
class Timed:
    seconds: float
    gigabytes: float
    output: str

    @property
    def json(self):
        return json.loads(self.output)


def timed(*command, folder=None):
    """A whole `rdfkge` command, start-up included."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "rdfkge", *map(str, command)], stdout=subprocess.PIPE, text=True, cwd=folder
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"rdfkge {command} failed")
    return Timed(time.perf_counter() - start, usage.ru_maxrss / 1e6, output)


def evaluated(folder, *options):
    """`rdfkge evaluate` on a data set's own split."""
    splits = [f"--{name}={folder / f'{name}.tsv.gz'}" for name in ("train", "valid", "test")]
    return timed("evaluate", *splits, *options, "--json")


def predictions(folder):
    """Of the sync that ran in this folder: (N-Triples line, confidence), best first."""
    answer = rdfkge.query(PREDICTIONS, workdir=folder / ".rdfkge")
    return [(f"{s} {p} {o} .", float(confidence.value)) for s, p, o, confidence in answer]


@contextmanager
def oxigraph_with(ntriples):
    """Yields the query URL of a server that holds these triples in memory."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with subprocess.Popen([PROGRAMS / "oxigraph", "serve", "--bind", address], stderr=subprocess.DEVNULL) as server:
        try:
            with httpx.Client(transport=httpx.HTTPTransport(retries=6), timeout=600) as client:
                headers = {"Content-Type": "application/n-triples"}
                client.post(
                    f"http://{address}/store?default", content="\n".join(ntriples), headers=headers
                ).raise_for_status()
            yield f"http://{address}/query"
        finally:
            server.terminate()


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def share(hits):
    hits = list(hits)
    return f"{sum(hits) / len(hits):.1%}" if hits else "-"
