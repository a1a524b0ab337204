"""Compare the last sync's predictions with the facts that were withheld from world.ttl."""

from pathlib import Path

import pyoxigraph as ox

import rdfkge
from rdfkge.cli.tables import print_table

PREDICTIONS = """
SELECT * WHERE { GRAPH <urn:rdfkge:graph:provenance> {
  ?prediction kge:confidence ?confidence ; rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ;
    kge:subjectLabel ?subject ; kge:predicateLabel ?predicate ; kge:objectLabel ?object .
} } ORDER BY DESC(?confidence)
"""
COLUMNS = ["subject", "predicate", "object"]

withheld = {quad.triple for quad in ox.parse(path=Path(__file__).with_name("withheld.ttl"))}
rows = [
    (float(row["confidence"].value), ox.Triple(row["s"], row["p"], row["o"]) in withheld, row)
    for row in rdfkge.query(PREDICTIONS)
]

print("\nA sample from the most to the least confident, checked against withheld.ttl:\n")
print_table(
    ["confidence", *COLUMNS, "came true"],
    [
        [f"{confidence:.3f}", *(row[name].value for name in COLUMNS), "yes" if right else "no"]
        for confidence, right, row in rows[:: max(1, len(rows) // 15)]
    ],
)
print(
    f"\n{sum(right for _, right, _ in rows)} of {len(rows)} predictions are among the {len(withheld)} withheld facts."
)
