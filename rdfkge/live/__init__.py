"""The last run's model, asked from inside SPARQL."""
