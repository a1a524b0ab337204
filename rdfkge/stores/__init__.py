"""Sources and targets: files, Oxigraph, rdflib and endpoints."""
