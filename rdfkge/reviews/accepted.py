"""Accepted facts, in forms that can be added to a source."""

import re
from collections.abc import Sequence

from rdfkge.graph.syntax import safe_in_sparql
from rdfkge.prediction.results import Triple
from rdfkge.progress import log
from rdfkge.schema.wikibase import WIKIDATA
from rdfkge.stores.store import batches, document, documents

FORMATS = {"ntriples": ("nt",), "sparql": ("ru", "rq", "sparql"), "quickstatements": ("qs", "txt", "tsv")}
"""With their suffixes."""
_ITEM = re.escape(f"{WIKIDATA}entity/")
_CLAIM = re.compile(rf"<{_ITEM}([QLP]\d+)> <{re.escape(WIKIDATA)}prop/direct/(P\d+)> <{_ITEM}([QLP]\d+)>")


def accepted_text(triples: Sequence[Triple], form: str, graph: str | None) -> str:
    lines = sorted(map(" ".join, triples))
    if form == "ntriples":
        return "".join(documents(lines))
    if form == "sparql":
        opening, closing = (f" GRAPH {graph} {{", "} ") if graph else ("", "")
        parts = (safe_in_sparql(document(batch)) for batch in batches(lines, 1000))  # as many as Virtuoso takes
        return " ;\n".join(f"INSERT DATA {{{opening}\n{part}{closing}}}" for part in parts) + "\n"
    claims = [claim.groups() for claim in map(_CLAIM.fullmatch, lines) if claim]
    if len(claims) < len(lines):
        log.warning("%d accepted facts are not claims of Wikidata's, and are left out.", len(lines) - len(claims))
    return "".join("\t".join(claim) + "\n" for claim in claims)
