from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rdfkge.commands.inputs import read_and_close, refuse_to_replace_input
from rdfkge.commands.splits import read_benchmark
from rdfkge.errors import InputError
from rdfkge.evaluation.redundancy import Twin, find_products, find_twins, given_away
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.hashing import Hashes, triple_hashes
from rdfkge.graph.links import Vocabulary
from rdfkge.graph.terms import Ids, Mask
from rdfkge.graph.triples import among, distinct
from rdfkge.progress import Stopwatch
from rdfkge.schema.closure import Closure
from rdfkge.schema.data_links import DataLinks
from rdfkge.settings import FilePath, Reading, group_options
from rdfkge.stores.places import Place
from rdfkge.stores.rdf_files import write_rdf

PARTS = ("train", "valid", "test")
_LOTS = 20
"""Of the pairs of entities, one in this many goes to validation and one to testing."""


@dataclass(frozen=True)
class Redundancy:
    kind: str
    """duplicate, inverse, symmetric or cartesian."""
    predicates: list[str]
    links: list[int]
    shares: list[float]
    """For each predicate, the share of its pairs that the other has; for a product, of all possible pairs."""


@dataclass(frozen=True)
class Leakage:
    """Counts of held-out links. One can be in several."""

    links: int
    known: int
    """The training data states or entails them."""
    by_twin: int
    """The training data has their duplicate, inverse or mirror image."""
    of_products: int
    leaked: int
    """In any of those ways."""
    already_linked: int
    """The training data links the two entities somehow. That is not counted as a leak."""


@dataclass(frozen=True)
class AuditResult:
    links: int
    relations: int
    redundancies: list[Redundancy]
    leakage: dict[str, Leakage]
    """Of `valid` and `test`, if a split was given."""
    cleaned: dict[str, int]
    """The files written, with their numbers of links."""


def audit(
    *sources: Place,
    train: Place = None,
    valid: Place = None,
    test: Place = None,
    clean: FilePath | None = None,
    **options: Any,
) -> AuditResult:
    """Find the relations that make prediction trivial, in sources or in a split, and what they leak.

    `clean` is a folder for a split without them. `options` are the fields of `rdfkge.settings.Reading`.
    """
    (reading,), files = group_options(options, Reading), [place for place in (train, valid, test) if place is not None]
    if len(files) != (0 if sources else 3):
        raise InputError("give either sources, or all of --train, --valid and --test")
    outputs = [Path(clean).expanduser() / f"{part}.nt" for part in PARTS] if clean else []
    for output in outputs:
        refuse_to_replace_input(output, [*sources, *files], reading)
    if files:
        benchmark = read_benchmark(files, reading, Stopwatch())
        data, parts, known = (
            benchmark.data,
            list(map(distinct, benchmark.links)),
            benchmark.data.of(benchmark.training).all,
        )
    else:
        source, given = read_and_close(sources, reading, Stopwatch())
        data = DataLinks(closure := Closure(source.terms, source.triples, merge=False, given=given.hard), source.hashes)
        parts = _split_by_pair(data.of(closure).stated, source.hashes[data.vocabulary.entities])
        known = parts[0]

    vocabulary, links = data.vocabulary, distinct(np.concatenate(parts))
    graph = Adjacency(links, *vocabulary.sizes)
    twins, products = find_twins(graph), find_products(graph)
    leaks = [_leaks(part, known, twins, list(products), graph.relation_count) for part in parts[1:]]
    leakage = {name: _counted(*own, part, known) for name, own, part in zip(PARTS[1:], leaks, parts[1:], strict=True)}

    copies = [other for twin in twins if (other := twin.role % graph.relation_count) != twin.relation]
    kept = [parts[0], *(part[~np.any(own, axis=0)] for part, own in zip(parts[1:], leaks, strict=True))]
    kept[2] = kept[2][~among(kept[2], kept[1]) & ~given_away(kept[2], kept[1], twins, graph.relation_count)]
    cleaned = {}
    for output, part in zip(outputs, kept, strict=False):
        write_rdf(output, vocabulary.terms.lines(vocabulary.decode(rest := part[~np.isin(part[:, 1], copies)])))
        cleaned[str(output)] = len(rest)
    found = _described(twins, products, graph, vocabulary)
    return AuditResult(len(links), len(np.unique(links[:, 1])), found, leakage if files else {}, cleaned)


def _split_by_pair(links: Ids, hashes: Hashes) -> list[Ids]:
    """All links between two entities go together, so that none gives another away."""
    lots = triple_hashes(hashes, np.sort(links[:, ::2], axis=1), 0) % np.uint64(_LOTS)
    seen = np.bincount(links[lots > 1, ::2].ravel(), minlength=len(hashes)) > 0
    lots[~seen[links[:, ::2]].all(axis=1)] = _LOTS
    return [links[lots > 1], links[lots == 0], links[lots == 1]]


def _leaks(
    links: Ids, known: Ids, twins: list[Twin], products: list[int], relation_count: int
) -> tuple[Mask, Mask, Mask]:
    return among(links, known), given_away(links, known, twins, relation_count), np.isin(links[:, 1], products)


def _counted(is_known: Mask, by_twin: Mask, of_products: Mask, links: Ids, known: Ids) -> Leakage:
    held_out, seen = (np.insert(np.sort(part[:, ::2], axis=1), 1, 0, axis=1) for part in (links, known))
    masks = is_known, by_twin, of_products, is_known | by_twin | of_products, among(held_out, seen)
    return Leakage(len(links), *(int(mask.sum()) for mask in masks))


def _described(
    twins: list[Twin], products: dict[int, float], graph: Adjacency, vocabulary: Vocabulary
) -> list[Redundancy]:
    def redundancy(kind: str, relations: list[int], shares: tuple[float, ...]) -> Redundancy:
        names = [vocabulary.terms.texts[term][1:-1] for term in vocabulary.relations[relations].tolist()]
        return Redundancy(kind, names, graph.role_sizes[relations].tolist(), list(map(float, shares[: len(names)])))

    found = [redundancy("cartesian", [relation], (share,)) for relation, share in products.items()]
    for twin in twins:
        backwards, other = divmod(twin.role, graph.relation_count)
        kind = "symmetric" if other == twin.relation else "inverse" if backwards else "duplicate"
        found.append(redundancy(kind, list(dict.fromkeys([twin.relation, other])), twin.shares))
    return sorted(found, key=lambda own: (own.kind, -own.links[0], own.predicates))
