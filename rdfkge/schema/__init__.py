"""Ontologies read into rules and constraints."""
