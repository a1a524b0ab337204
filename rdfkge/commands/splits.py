"""Reading a benchmark's training, validation and test facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rdfkge.errors import InputError
from rdfkge.graph.source import Source
from rdfkge.graph.terms import Ids
from rdfkge.graph.triples import NO_TRIPLES, distinct
from rdfkge.progress import Stopwatch
from rdfkge.rule_files.reading import GivenRules, read_given_rules
from rdfkge.schema.closure import Closure
from rdfkge.schema.data_links import DataLinks
from rdfkge.settings import Reading
from rdfkge.stores.places import Place, Places, describe
from rdfkge.stores.reading import Reader

if TYPE_CHECKING:
    from rdfkge.prediction.hiding import Knowledge


@dataclass(frozen=True)
class Benchmark:
    seen: Source
    """The training facts and the ontology."""
    training: Closure
    everything: Closure
    data: DataLinks
    given: GivenRules
    triples: list[Ids]
    links: list[Ids]
    """Both by file."""
    types: Ids

    def knowledge(self, seed: int) -> "Knowledge":
        from rdfkge.prediction.hiding import Knowledge  # `audit` is spared its imports

        return Knowledge(self.seen, self.training, seed, self.given.soft, self.data)


def read_benchmark(
    files: Sequence[Place], reading: Reading, watch: Stopwatch, types: Sequence[Place] = ()
) -> Benchmark:
    """The first three files hold true facts, for training, validation and testing."""
    with watch.stage("read"), Places([*files, *types]) as places:
        reader = Reader(reading, places)
        parts = [reader.read(place) for place in files]
        reader.require_chosen_graphs()
        typings = np.concatenate([NO_TRIPLES, *(reader.read(place, whole=True) for place in types)])
        ontology = reader.read_ontologies(parts[0])
        whole, seen = (
            Source(reader.terms, distinct(np.concatenate([*chosen, ontology])), NO_TRIPLES, reader.parsing.prefixes)
            for chosen in (parts[:3], parts[:1])
        )
        given = read_given_rules(whole, reading)
    with watch.stage("reason"):
        everything, training = (Closure(s.terms, s.triples, merge=False, given=given.hard) for s in (whole, seen))
        data = DataLinks(everything, whole.hashes)
        links = [data.encode(everything.engine.representative[part]) for part in parts]
    for place, usable in zip(files, links, strict=True):
        if not len(usable):
            raise InputError(f"{describe(place)} has no links between known entities, only schema or literals")
    return Benchmark(seen, training, everything, data, given, parts, links, typings)
