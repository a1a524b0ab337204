"""`--memory` is kept, and a job that cannot fit is refused."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

import rdfkge
from rdfkge.memory import kept_within
from rdfkge.prediction import footprint
from rdfkge.prediction.footprint import Footprint
from rdfkge.settings import GB, parse_size
from rdfkge.stores import embedded
from support import command, read, rows


@pytest.mark.parametrize(
    ("text", "size"),
    [("8GB", 8e9), (" 8 g ", 8e9), ("1.5gb", 1.5e9), ("512M", 512e6), ("2GiB", 2**31), ("1TB", 1e12), (4 * GB, 4e9)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["8", 8, "0GB", "-1GB", "1,5GB", "lots", "", "8 GB RAM"])
def test_a_size_needs_its_unit(text):
    with pytest.raises(rdfkge.InputError, match="--memory must be a size such as"):
        parse_size(text)


@pytest.mark.parametrize("name", ["sync", "train"])
def test_too_small_a_budget_is_refused_with_an_estimate(towns, name):
    result = command(name, towns.data, "--memory", "200MB")
    assert result.returncode == 2 and "Traceback" not in result.stderr and not Path(".rdfkge/runs").exists()
    assert re.search(r"needs about [\d.]+GB of memory.*--memory is 0.2GB", result.stderr)


def test_the_machines_memory_is_the_default_budget(towns, monkeypatch):
    monkeypatch.setattr(footprint, "machine_memory", lambda: GB // 2)
    with pytest.raises(rdfkge.InputError, match=r"this machine has 0\.5GB"):
        rdfkge.sync(towns.data)


def test_a_tighter_budget_brings_more_economies_until_it_is_refused(towns):
    job = replace(Footprint.before_reasoning(read(towns.data)), facts=10**6, links=10**6, entities=400_000)
    with pytest.raises(rdfkge.InputError) as refusal:
        job.fitted(GB, 512, may_narrow=True)
    with pytest.raises(rdfkge.InputError, match="needs about"):
        job.require_room_to_reason(GB)
    job.require_room_to_reason(2 * GB)
    least, usual = (float(size) * GB for size in re.findall(r"([\d.]+)GB", str(refusal.value))[:2])
    rooms, divisors = zip(*(job.fitted(int(size), 512, True) for size in np.linspace(usual, least, 30)), strict=True)
    assert (rooms[0], divisors[0]) == (1, 1) and rooms[-1] < 1 < divisors[-1]
    assert list(rooms) == sorted(rooms, reverse=True) and list(divisors) == sorted(divisors)
    with pytest.raises(rdfkge.InputError):
        job.fitted(int(least), 512, may_narrow=False)


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_a_job_that_outgrows_its_budget_is_stopped(in_a_thread, monkeypatch):
    monkeypatch.setattr("rdfkge.memory.TO_MAKE_AN_ESTIMATE", 0)
    held = []

    def grow():
        with kept_within(psutil.Process().memory_info().rss + 100_000_000):
            for _ in range(20):
                held.append(np.ones(40_000_000, np.int8))
                time.sleep(0.1)

    with pytest.raises(rdfkge.InputError, match="outgrown --memory"), ThreadPoolExecutor(1) as pool:
        pool.submit(grow).result() if in_a_thread else grow()
    assert len(held) < 10


def test_a_store_is_loaded_in_pieces_without_parting_its_blank_nodes(monkeypatch):
    monkeypatch.setattr(embedded, "headroom", lambda: 0)
    monkeypatch.setattr(embedded, "_SMALLEST_PIECE", 3)
    statements = [f"{subject} <urn:p> <urn:o{number}>" for number in range(5) for subject in ("_:one", "<urn:s>")]
    embedded.write_generation(Path("store"), statements, list)
    counts = "SELECT (COUNT(DISTINCT ?s) AS ?subjects) (COUNT(*) AS ?all) { ?s ?p ?o }"
    assert rows(counts, "store") == [("2", "10")] and not list(Path("store").rglob("*.nq"))
