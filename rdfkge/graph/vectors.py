"""Rows of numbers that stand for entities or roles."""

import numpy as np

from rdfkge.graph.terms import Floats


def unit_rows(arrays: Floats) -> Floats:
    """Each array flattened, and of length 1 unless it is 0."""
    rows = arrays.reshape(len(arrays), -1)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
