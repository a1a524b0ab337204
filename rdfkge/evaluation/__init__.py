"""Protocols and metrics, for any predictor."""
