"""Cutting a part out of a knowledge base that is too large to read."""
