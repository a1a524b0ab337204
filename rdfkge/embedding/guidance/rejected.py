"""Triples that are known to be false, as negatives."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from rdfkge.embedding.guidance.part import Examples, Scored
from rdfkge.graph.terms import Ids


class Rejected(Examples):
    weight = 10.0
    """All the other facts speak for such a triple, or nobody would have been asked about it."""

    def __init__(self, links: Ids, device: torch.device) -> None:
        self.edges = torch.as_tensor(links[:, None], dtype=torch.int64, device=device)

    def loss(self, drawn: Tensor, scored: Scored) -> Tensor:
        return self.weight * softplus(scored.log_odds).sum()
