"""A model with its weights."""

import threading
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rdfkge.embedding.models.model import Model
from rdfkge.embedding.products import EXACT
from rdfkge.evaluation.ranking import DeviceScorer, Scorer
from rdfkge.graph.terms import Floats, Ids

_PAIRS_AT_ONCE = 8192


@dataclass(frozen=True)
class Embedding:
    model: Model
    """With its shared weights."""
    entities: Tensor
    roles: Tensor
    """Only the forward ones, unless the model is reciprocal."""
    _: KW_ONLY
    squares: tuple[Tensor, ...] | None = None
    """After training, for each table by row: the mean sum of squared gradients, from which training can go on."""
    dimension: int | None = None
    """After training."""
    inputs: Tensor | None = None
    """After training a graph model: the entities' weights, of which `entities` is the encoder's output."""

    @classmethod
    def untrained(
        cls, model: Model, sizes: tuple[int, int], dimension: int, seed: int, device: torch.device
    ) -> "Embedding":
        normal = partial(torch.randn, generator=torch.Generator().manual_seed(seed))
        tables = model.initial(sizes[0], sizes[1] * (1 + model.reciprocal), dimension, normal)
        if model.starts_symmetric:
            tables[1][sizes[1] :] = tables[1][: sizes[1]]
        shared = {name: table.to(device) for name, table in model.initial_shared(dimension, normal).items()}
        return cls(model.given(shared), *(table.to(device) for table in tables))

    @property
    def tables(self) -> tuple[Tensor, ...]:
        return self.entities, self.roles, *self.model.shared.values()

    def with_tables(self, tables: Iterable[Tensor]) -> "Embedding":
        entities, roles, *shared = tables
        return Embedding(self.model.given(dict(zip(self.model.shared, shared, strict=True))), entities, roles)

    def clone(self) -> "Embedding":
        return self.with_tables(map(torch.clone, self.tables))

    def index(self, numbers: Ids) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(numbers, np.int64)).to(self.entities.device)

    def points(self, entities: Ids) -> Tensor:
        return self.model.points(self.entities.index_select(0, self.index(entities)))

    def role_weights(self, roles: Ids) -> Tensor:
        return self.model.both_ways(self.roles).index_select(0, self.index(roles))

    def paired_scores(self, askers: Tensor, role: int, answers: Tensor) -> Tensor:
        """Of points."""
        model, table = self.model, self.model.role_table(self.role_weights(np.array([role])))
        roles = torch.zeros(len(askers), dtype=torch.int64, device=askers.device)
        parts = zip(*(rows.split(_PAIRS_AT_ONCE) for rows in (askers, roles, answers)), strict=True)
        scores = [model.paired(model.ask(some, table, own, EXACT), ends) for some, own, ends in parts if len(own)]
        return torch.cat([askers.new_empty(0), *scores])

    def queries(self, entities: Ids, roles: Ids) -> Any:
        listed, places = np.unique(roles, return_inverse=True)
        table = self.model.role_table(self.role_weights(listed))
        return self.model.ask(self.points(entities), table, self.index(places), EXACT)

    def scorer(self, answers: Ids | None = None, keeps_scratch: bool = True) -> Scorer:
        """Scores all entities, or these, in float32. With scratch, a thread's next call overwrites its result."""
        model, ask = self.model, self.queries
        points = model.points(self.entities) if answers is None else self.points(answers)

        if not points.is_cpu:
            return DeviceScorer(
                points.device, lambda *query: model.against(ask(*query), model.as_answers(points, EXACT))
            )
        parts = [model.as_answers(part, EXACT) for part in points.split(model.answers_at_once)]
        scratch = threading.local()

        def score(entities: Ids, roles: Ids) -> Floats:
            room = scratch if keeps_scratch else threading.local()
            if len(getattr(room, "scores", ())) < len(entities):
                room.scores = torch.empty(len(entities), len(points))
            scores, queries = room.scores[: len(entities)], ask(entities, roles)
            for columns, part in zip(scores.split(model.answers_at_once, dim=1), parts, strict=True):
                columns.copy_(model.against(queries, part))
            return scores.numpy()

        return score
