"""The SPARQL endpoint and the review page."""
