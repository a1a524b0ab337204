"""The named SPARQL queries, installed as `rdfkge.queries`."""
