"""The queries that ship with the package."""

from importlib.resources import files

from rdfkge.graph.syntax import graph_names
from rdfkge.names import DEFAULT_GRAPH_PREFIX

LIVE_EXAMPLE = """# The model's five best new objects, whether or not they were published, with the reasons.
SELECT ?object ?probability ?why WHERE {{
  VALUES (?subject ?predicate) {{ ({0} {1}) }}
  [] kge:subject ?subject ; kge:predicate ?predicate ;
     kge:topObject ?object ; kge:probability ?probability ; kge:limit 5 .
  BIND (kge:explain(?subject, ?predicate, ?object) AS ?why)
}} ORDER BY DESC(?probability)
"""
"""To be filled with a subject and a predicate."""


def named_queries(graph_prefix: str | None = None) -> dict[str, str]:
    prefix = graph_names(graph_prefix or DEFAULT_GRAPH_PREFIX).prefix
    shipped = sorted((entry for entry in files("rdfkge.queries").iterdir() if entry.name.endswith(".rq")), key=str)
    return {
        entry.name.removesuffix(".rq"): entry.read_text("utf-8").replace(f"<{DEFAULT_GRAPH_PREFIX}", f"<{prefix}")
        for entry in shipped
    }
