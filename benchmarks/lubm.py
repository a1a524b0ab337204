"""The 14 LUBM queries on LUBM(1) and what `materialize` adds to it, against the reference answers."""

import csv
import gzip
import sys

import pyoxigraph as ox

import rdfkge
from harness import arguments, header, row


def answers(folder):
    """For each query: its name, the rows found and the reference rows, both sorted."""
    store = ox.Store()
    with gzip.open(folder / "university0.nt.gz") as data:
        store.bulk_load(data, ox.RdfFormat.N_TRIPLES)
    result = rdfkge.materialize(folder / "university0.nt.gz", ontology=folder / "univ-bench.owl")
    store.bulk_load("".join(result.ntriples()), ox.RdfFormat.N_TRIPLES)
    for query in sorted((folder / "queries").glob("*.rq")):
        with gzip.open(folder / "answers" / f"{query.stem}.csv.gz", "rt") as reference:
            expected = sorted(filter(None, list(csv.reader(reference))[1:]))
        found = sorted([term.value for term in solution] for solution in store.query(query.read_text()))
        yield query.stem, found, expected


if __name__ == "__main__":
    results = list(answers(arguments(__doc__).parse_args().data / "lubm"))
    header("Query", "Rows", "Reference", "Equal")
    for name, found, expected in results:
        row(name, len(found), len(expected), "yes" if found == expected else "NO")
    sys.exit(any(found != expected for _, found, expected in results))
