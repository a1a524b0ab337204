"""Results as RDF."""
