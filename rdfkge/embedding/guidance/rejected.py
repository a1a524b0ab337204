"""Triples that are known to be false, as negatives."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from rdfkge.embedding.guidance.part import Examples, Scored
from rdfkge.graph.terms import Ids


class Rejected(Examples):
    weight = 1.0

    def __init__(self, links: Ids, weight: float, device: torch.device) -> None:
        self.edges, self.weight = torch.as_tensor(links[:, None], dtype=torch.int64, device=device), weight

    def loss(self, drawn: Tensor, scored: Scored) -> Tensor:
        return self.weight * softplus(scored.log_odds).sum()
