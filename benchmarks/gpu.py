"""Training and ranking rates on a GPU, and then its tests. In a clone: python -m benchmarks.gpu

The rates need only torch, numpy and numba.
"""

import argparse
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from rdfkge.embedding.devices import choose_device, wait_for
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.models import load_model
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.stepper import Stepper
from rdfkge.errors import InputError
from rdfkge.evaluation.ranking import filtered_ranks
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.links import Links, Vocabulary
from rdfkge.threads import workers

MODELS = {"complex": (256, 2048), "expressive": (500, 100)}
"""Dimensions and negatives."""
RELATIONS, LINKS_PER_ENTITY = 50, 10


def with_hubs(entities):
    drawn = np.random.default_rng(0).random((LINKS_PER_ENTITY * entities, 3)) ** [1, 2, 3]
    links = (drawn * [entities, RELATIONS, entities]).astype(np.int32)
    return Links(Vocabulary(None, np.arange(entities), np.arange(RELATIONS)), links, links[:0])


def rate(work, device, seconds):
    """Of calls. The first ones load kernels and record the CUDA graph, and are not timed."""
    for number in range(3):
        work(number)
    wait_for(device)
    start, calls, run = time.perf_counter(), 0, 1
    while not calls or time.perf_counter() - start < seconds:
        for number in range(calls, calls + run):
            work(3 + number)
        wait_for(device)
        calls, run = calls + run, min(2 * run, 64)
    return calls / (time.perf_counter() - start)


def measure(links, name, device, seconds):
    model, (dimension, negatives) = load_model(name), MODELS[name]
    recipe = replace(Recipe.for_links(links, model, dimension, device), negatives=negatives)
    embedding = Embedding.untrained(model, links.vocabulary.sizes, dimension, 0, device)
    stepper, known = Stepper(embedding, links, recipe, [], 0), Adjacency(links.all, *links.vocabulary.sizes)
    with workers() as pool:
        triples = recipe.batch_size * rate(lambda number: stepper.step(number, pool), device, seconds)
    tests = links.all[: min(len(links.all) // 10, 20_000_000 // known.entity_count)]
    queries = 2 * len(tests) * rate(lambda _: filtered_ranks(embedding.scorer(), tests, known), device, seconds)
    cells = (
        f"{known.entity_count:,}",
        name,
        dimension,
        negatives,
        recipe.batch_size,
        f"{triples:,.0f}",
        f"{queries:,.0f}",
    )
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--entities", type=int, nargs="+", default=[17_000, 1_000_000])
    parser.add_argument("--seconds", type=float, default=5, help="for each rate")
    parser.add_argument("--no-tests", action="store_true", help="they need pytest and all of rdfkge's dependencies")
    options = parser.parse_args()
    try:
        device = choose_device(options.device)
    except InputError as error:
        sys.exit(str(error))
    print(f"{torch.cuda.get_device_name(device) if device.type == 'cuda' else 'CPU'}, torch {torch.__version__}\n")
    print("| Entities | Model | Dimensions | Negatives | Links in a step | Triples/s | Ranking queries/s |")
    print("| --- " * 7 + "|")
    for links in map(with_hubs, options.entities):
        for name in MODELS:
            measure(links, name, device, options.seconds)
    if not options.no_tests:
        torch.cuda.empty_cache()
        sys.exit(
            subprocess.call([sys.executable, "-m", "pytest", "-q", "tests/test_gpu.py"], cwd=Path(__file__).parents[1])
        )
