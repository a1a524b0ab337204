"""One step of training: gradients shard by shard, then one sparse update."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import torch
from torch import Tensor

from rdfkge.embedding.adagrad import Descent, adagrad_step
from rdfkge.embedding.comparisons.graph import Edges, GraphModel
from rdfkge.embedding.dropout import Dropout
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.part import Examples, Guidance
from rdfkge.embedding.negatives import Negatives
from rdfkge.embedding.neighbours import NEIGHBOURS, Neighbours
from rdfkge.embedding.objective import Objective, Shard, Shown
from rdfkge.embedding.products import Layout, product_type
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.replay import Replay
from rdfkge.embedding.sampling import Batches, Lots
from rdfkge.graph.links import Links

_TYPICAL_LINKS = 2048
_VISITS_PER_EPOCH = 4
"""Of a guidance's examples, as long as they are no more than half as many as a shard's links."""


class Touched(NamedTuple):
    """What a shard scores, known before any weight is read."""

    links: Tensor
    ends: Tensor
    roles: Tensor
    negatives: Tensor
    corrections: Tensor
    examples: list[tuple[Examples, Tensor, Tensor]]
    """Each guidance, the numbers of its examples, and their roles."""
    edges: Edges | None
    for_dropout: Tensor


class Stepper:
    def __init__(
        self, embedding: Embedding, links: Links, recipe: Recipe, guidance: Sequence[Guidance], seed: int
    ) -> None:
        self.embedding = embedding
        self._device = device = embedding.entities.device
        self.squares = embedding.with_tables(map(torch.zeros_like, embedding.tables))
        self.batches = Batches(links, recipe.batch_size, seed, device)
        self._recipe, self._guidance, self._seed, self._first_shard = recipe, guidance, seed, 0
        self._negatives = Negatives(links, recipe.negatives, recipe.sampler, device)
        self._objective = Objective(links, recipe, guidance, self._negatives, Layout(product_type(device)), device)
        model, self._relation_count = embedding.model, len(links.vocabulary.relations)
        self._neighbours = self._neighbours_on(links, device)
        self._dropout = Dropout(recipe.dropout, embedding.entities.shape[1], seed, device) if model.normalises else None
        self._typical_links = links.stated[:: 1 + len(links.stated) // _TYPICAL_LINKS]
        # Every step has a gradient for all rows of the roles' table, and of the shared ones.
        _, *dense = embedding.tables
        self._dense_rows = [torch.arange(len(table), device=device).repeat(recipe.shards) for table in dense]
        self._dense_gradients = [table.new_empty(recipe.shards, *table.shape) for table in dense]
        rates = [recipe.role_rate, *(recipe.shared_rate / table.shape[1] ** 0.5 for table in dense[1:])]
        self._dense_descents = [Descent(recipe.learning_rate * rate) for rate in rates]
        self._descent = Descent(recipe.learning_rate)
        for low, high in (part.bounds for part in guidance):
            self._descent = self._descent._replace(low=max(low, self._descent.low), high=min(high, self._descent.high))
        embedding.entities.clamp_(self._descent.low, self._descent.high)
        self._start_alike()
        self._constrain()
        self._arrange()

    def as_scored(self, embedding: Embedding) -> Embedding:
        """Scoring takes a graph model's entities from its encoder, and batch statistics from a fixed sample."""
        embedding = self._scoring_neighbours.encoded(embedding) if self._scoring_neighbours else embedding
        if not (model := embedding.model).normalises:
            return embedding
        ends, roles = self._both_ways(embedding.index(self._typical_links))
        askers, role_table = model.points(embedding.entities[ends]), model.role_table(model.both_ways(embedding.roles))
        return replace(embedding, model=model.settled(askers, role_table, roles))

    def revise(self, epochs: int) -> None:
        """Let the guidance look at the embedding, after this many epochs."""
        scored = partial(self.as_scored, self.embedding)
        if [part for part in self._guidance if part.revise(scored, epochs)]:
            self._arrange()

    def step(self, number: int, pool: Executor) -> None:
        """On a GPU the step is only queued when this returns."""
        shards, batch = range(self._recipe.shards), self.batches.at(number)
        if self._replay:
            self._replay.run(self._step_in_turn, [batch, *(part for k in shards for part in self._draw(number, k))])
        else:
            list(pool.map(lambda shard: self._work_on(batch, shard, *self._draw(number, shard)), shards))
            list(pool.map(lambda share: self._update(share, self._rows, self._gradients), shards))
            self._constrain()

    def _draw(self, number: int, shard: int) -> list[Tensor]:
        lots = Lots(self._device, self._seed, number, self._first_shard + shard)
        return [
            *self._negatives.draw(lots),
            Neighbours.draw(lots, sum(self._sizes) if self._neighbours else 0),
            Dropout.draw(lots, self._sizes[0] if self._dropout else 0),
            *(lots.below(len(part.edges), count) for part, count in self._shown),
        ]

    def _neighbours_on(self, links: Links, device: torch.device) -> Neighbours | None:
        model = self.embedding.model
        return Neighbours(links, model, device) if isinstance(model, GraphModel) else None

    @cached_property
    def _scoring_neighbours(self) -> Neighbours | None:
        return self._neighbours

    def _start_alike(self) -> None:
        """Some models' roles start far apart, further than Adagrad's shrinking steps would carry them."""
        stored = self.embedding.roles
        for first, second in (pair for part in self._guidance for pair in part.alike):
            if second < len(stored) and (first - second) % self._relation_count:
                stored[second] = self.embedding.model.both_ways(stored[first % len(stored), None])[first // len(stored)]

    def _arrange(self) -> None:
        """Whatever depends on the guidance's examples."""
        recipe, entities = self._recipe, self.embedding.entities
        shards_per_epoch = self.batches.per_epoch * recipe.shards * recipe.ranks
        self._shown = [
            (part, min(-(-_VISITS_PER_EPOCH * len(part.edges) // shards_per_epoch), recipe.shard_size // 2))
            for part in self._guidance
            if isinstance(part, Examples) and len(part.edges)
        ]
        self._sizes = [2 * recipe.shard_size, self._negatives.count]
        self._sizes += [2 * count * part.edges.shape[1] for part, count in self._shown]
        row_count = sum(self._sizes) * (1 + NEIGHBOURS * bool(self._neighbours))
        self._rows = torch.empty(recipe.shards, row_count, dtype=torch.int64, device=self._device)
        self._gradients = entities.new_empty(*self._rows.shape, entities.shape[1])
        self._replay = Replay(self._device) if self._device.type == "cuda" else None

    def _step_in_turn(self, batch: Tensor, *drawn: Tensor) -> None:
        each = len(drawn) // self._recipe.shards
        for shard in range(self._recipe.shards):
            self._work_on(batch, shard, *drawn[each * shard :][:each])
        for share in range(self._recipe.shards):
            self._update(share, self._rows, self._gradients)
        self._constrain()

    def _update(self, share: int, entities: Tensor, of_entities: Tensor) -> None:
        for table, squares, rows, gradients, descent in zip(
            self.embedding.tables,
            self.squares.tables,
            [entities.flatten(), *self._dense_rows],
            [of_entities, *self._dense_gradients],
            [self._descent, *self._dense_descents],
            strict=True,
        ):
            adagrad_step(table, squares, rows, gradients.flatten(0, -2), descent, share, self._recipe.shards)

    def _constrain(self) -> None:
        stored = self.embedding.roles
        for part in (part for part in self._guidance if part.constrains):
            roles = self.embedding.model.both_ways(stored)
            part.constrain(self.embedding.entities, roles)
            stored.copy_(roles[: len(stored)])

    def _work_on(self, batch: Tensor, shard: int, *drawn: Tensor) -> None:
        touched = self._touch(batch, shard, *drawn)
        self._differentiate(shard, touched, self.embedding.entities.index_select(0, self._rows[shard]))

    def _touch(self, batch: Tensor, shard: int, *drawn: Tensor) -> Touched:
        """Also lists the entities in the shard's `_rows`."""
        negatives, corrections, for_neighbours, for_dropout, *for_examples = drawn
        links = batch.split(self._recipe.shard_size)[self._first_shard + shard]
        ends, roles = self._both_ways(links)
        rows, examples = [ends, negatives], []
        for (part, _), numbers in zip(self._shown, for_examples, strict=True):
            entities, its_roles = self._both_ways(part.edges[numbers].flatten(0, 1))
            rows.append(entities)
            examples.append((part, numbers, its_roles))
        edges = self._neighbours.sample(torch.cat(rows), for_neighbours) if self._neighbours else None
        torch.cat([*rows, edges.others.flatten()] if edges else rows, out=self._rows[shard])
        return Touched(links, ends, roles, negatives, corrections, examples, edges, for_dropout)

    def _differentiate(self, shard: int, touched: Touched, weights: Tensor) -> None:
        """Of the loss summed over the shard's links in both directions. Adagrad ignores its scale."""
        links, ends, roles, negatives, corrections, examples, edges, for_dropout = touched
        sizes = [*self._sizes, edges.others.numel()] if edges else self._sizes
        leaves = [part.detach().requires_grad_() for part in weights.split(sizes)]
        dense = [part.detach().requires_grad_() for part in self.embedding.tables[1:]]
        model = self.embedding.with_tables([weights, *dense]).model
        model.dropout = partial(self._dropout.applied, for_dropout) if self._dropout else None
        role_weights = model.both_ways(dense[0])
        if edges:
            assert isinstance(model, GraphModel)
            gathered = model.gathered(leaves[-1].unflatten(0, edges.others.shape), edges, role_weights)
            points = model.encoded(torch.cat(leaves[:-1]), gathered, self._objective.layout).split(self._sizes)
        else:
            points = tuple(map(model.points, leaves))

        shown = [Shown(*example, part) for example, part in zip(examples, points[2:], strict=True)]
        terms, slopes = self._objective.terms(
            model, role_weights, Shard(links, ends, roles, points[0], negatives, corrections, points[1]), shown
        )
        gradients = torch.autograd.grad(terms, [*leaves, *dense], slopes, materialize_grads=True)
        of_leaves, of_dense = gradients[: len(leaves)], gradients[len(leaves) :]
        self._objective.regularise(model, leaves[0].detach(), of_leaves[0], roles, dense[0].detach(), of_dense[0])
        torch.cat(of_leaves, out=self._gradients[shard])
        for kept, gradient in zip(self._dense_gradients, of_dense, strict=True):
            kept[shard] = gradient

    def _both_ways(self, edges: Tensor) -> tuple[Tensor, Tensor]:
        """The askers and roles of the edges, and then of their reverses."""
        starts, roles, ends = edges.T
        return torch.cat([starts, ends]), torch.cat(
            [roles, (roles + self._relation_count) % (2 * self._relation_count)]
        )
