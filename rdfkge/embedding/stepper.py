"""One step of training: gradients shard by shard, then one sparse update."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from rdfkge.embedding.adagrad import Descent, adagrad_step
from rdfkge.embedding.adversarial import adversarial_gradient
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.part import Examples, Guidance, Scored, truth_scale
from rdfkge.embedding.products import Factor, product_type, roles_present
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.replay import Replay
from rdfkge.embedding.sampling import Batches, Lots, Negatives, thinned
from rdfkge.embedding.softmax import Contrast, softmax_gradient
from rdfkge.graph.links import Links

_VISITS_PER_EPOCH = 4
"""Of a guidance's examples, as long as they are no more than half as many as a shard's links."""


class Stepper:
    def __init__(
        self, embedding: Embedding, links: Links, recipe: Recipe, guidance: Sequence[Guidance], seed: int
    ) -> None:
        self.embedding = embedding
        self._device = device = embedding.entities.device
        self.squares = Embedding(embedding.model, *map(torch.zeros_like, embedding.tables))
        self.batches = Batches(links, recipe.shards * recipe.shard_size, seed, device)
        share = min((part.regulariser_share for part in guidance), default=1)
        self._recipe = replace(recipe, penalty_weight=share * recipe.penalty_weight)
        self._guidance, self._seed = guidance, seed
        self._negatives = Negatives(links, recipe.negatives, device)
        self._relation_count = len(links.vocabulary.relations)
        with_loops = np.isin(np.arange(self._relation_count), links.all[links.all[:, 0] == links.all[:, 2], 1])
        self._loop_weights = recipe.loop_weight * torch.as_tensor(np.tile(~with_loops, 2), device=device)
        self._layout = partial(Tensor.to, dtype=product_type(device))
        self._role_rows = torch.arange(len(embedding.roles), device=device).repeat(recipe.shards)
        self._role_gradients = embedding.roles.new_empty(recipe.shards, *embedding.roles.shape)
        self._role_descent = Descent(recipe.learning_rate * recipe.role_rate)
        self._descent = Descent(recipe.learning_rate)
        for low, high in (part.bounds for part in guidance):
            self._descent = self._descent._replace(low=max(low, self._descent.low), high=min(high, self._descent.high))
        embedding.entities.clamp_(self._descent.low, self._descent.high)
        self._start_alike()
        self._constrain()
        self._arrange()

    def revise(self, epochs: int) -> None:
        """Let the guidance look at the embedding, after this many epochs."""
        if [part for part in self._guidance if part.revise(self.embedding, epochs)]:
            self._arrange()

    def step(self, number: int, pool: Executor) -> None:
        """On a GPU the step is only queued when this returns."""
        shards, batch = range(self._recipe.shards), self.batches.at(number)

        def draw(shard: int) -> list[Tensor]:
            lots = Lots(self._device, self._seed, number, shard)
            return [*self._negatives.draw(lots), *(lots.below(len(part.edges), count) for part, count in self._shown)]

        if self._replay:
            self._replay.run(self._step_in_turn, [batch, *(part for shard in shards for part in draw(shard))])
        else:
            list(pool.map(lambda shard: self._differentiate(batch, shard, *draw(shard)), shards))
            list(pool.map(self._update, shards))
            self._constrain()

    def _start_alike(self) -> None:
        """Some models' roles start far apart, further than Adagrad's shrinking steps would carry them."""
        stored = self.embedding.roles
        for first, second in (pair for part in self._guidance for pair in part.alike):
            if second < len(stored) and (first - second) % self._relation_count:
                stored[second] = self.embedding.model.both_ways(stored[first % len(stored), None])[first // len(stored)]

    def _arrange(self) -> None:
        """Whatever depends on the guidance's examples."""
        recipe, entities = self._recipe, self.embedding.entities
        shards_per_epoch = self.batches.per_epoch * recipe.shards
        self._shown = [
            (part, min(-(-_VISITS_PER_EPOCH * len(part.edges) // shards_per_epoch), recipe.shard_size // 2))
            for part in self._guidance
            if isinstance(part, Examples) and len(part.edges)
        ]
        self._sizes = [2 * recipe.shard_size, self._negatives.count]
        self._sizes += [2 * count * part.edges.shape[1] for part, count in self._shown]
        self._rows = torch.empty(recipe.shards, sum(self._sizes), dtype=torch.int64, device=self._device)
        self._gradients = entities.new_empty(*self._rows.shape, entities.shape[1])
        self._replay = Replay(self._device) if self._device.type == "cuda" else None

    def _step_in_turn(self, batch: Tensor, *drawn: Tensor) -> None:
        each = len(drawn) // self._recipe.shards
        for shard in range(self._recipe.shards):
            self._differentiate(batch, shard, *drawn[each * shard :][:each])
        for share in range(self._recipe.shards):
            self._update(share)
        self._constrain()

    def _update(self, share: int) -> None:
        for table, squares, rows, gradients, descent in (
            (self.embedding.entities, self.squares.entities, self._rows.flatten(), self._gradients, self._descent),
            (self.embedding.roles, self.squares.roles, self._role_rows, self._role_gradients, self._role_descent),
        ):
            adagrad_step(table, squares, rows, gradients.flatten(0, 1), descent, share, self._recipe.shards)

    def _constrain(self) -> None:
        stored = self.embedding.roles
        for part in (part for part in self._guidance if part.constrains):
            roles = self.embedding.model.both_ways(stored)
            part.constrain(self.embedding.entities, roles)
            stored.copy_(roles[: len(stored)])

    def _differentiate(
        self, batch: Tensor, shard: int, negatives: Tensor, corrections: Tensor, *examples: Tensor
    ) -> None:
        """Of the loss summed over the shard's links in both directions. Adagrad ignores its scale."""
        model, recipe = self.embedding.model, self._recipe
        links = batch.chunk(recipe.shards)[shard]
        ends, roles = self._both_ways(links)
        shown = [
            self._both_ways(part.edges[drawn].flatten(0, 1))
            for (part, _), drawn in zip(self._shown, examples, strict=True)
        ]
        rows = torch.cat([ends, negatives, *(entities for entities, _ in shown)], out=self._rows[shard])
        leaves = [self.embedding.entities.index_select(0, part).requires_grad_() for part in rows.split(self._sizes)]
        askers, rivals, *shown_points = map(model.points, leaves)
        stored_roles = self.embedding.roles.detach().requires_grad_()
        role_weights = model.both_ways(stored_roles)
        role_table = model.role_table(role_weights)

        queries = model.ask(askers, role_table, roles, self._layout)
        positives, scores = (
            model.paired(queries, _opposites(askers)),
            model.against(queries, Factor(rivals, self._layout)),
        )
        terms = [len(links) * penalty for part in self._guidance if (penalty := part.penalty(role_weights)) is not None]
        subjects, objects = askers.chunk(2)
        by_relation = model.relation_scores(subjects, objects, role_weights[: self._relation_count])
        if by_relation is not None:
            terms.append(2 * recipe.relation_weight * cross_entropy(by_relation, links[:, 1], reduction="sum"))
        if recipe.loop_weight:
            bar = positives if recipe.margin is None else -recipe.margin
            terms.append(softplus(model.paired(queries, askers) - bar) @ self._loop_weights[roles])
        if shown:
            to_log_odds = truth_scale(positives.detach(), scores.detach())
            for (part, _), drawn, points, (_, its_roles) in zip(
                self._shown, examples, shown_points, shown, strict=True
            ):
                either_way = model.paired(model.ask(points, role_table, its_roles, self._layout), _opposites(points))
                log_odds = to_log_odds(either_way.view(2, len(drawn), -1).mean(dim=0))
                terms.append(part.loss(drawn, Scored(log_odds, *points.view(2, *log_odds.shape, -1))))

        contrast = Contrast(negatives, _opposites(ends), *self._offsets(roles, negatives, corrections))
        weights = [*self._contrast_gradient(positives.detach(), scores.detach(), contrast), *[None] * len(terms)]
        *of_leaves, of_roles = torch.autograd.grad([positives, scores, *terms], [*leaves, stored_roles], weights)
        if recipe.penalty_weight:
            # Each entity is regularised as the start of one query and as the answer to another.
            of_leaves[0].add_(model.penalty_gradient(leaves[0].detach()), alpha=2 * recipe.penalty_weight)
            uses = roles.new_zeros(len(of_roles)).scatter_add_(0, roles % len(of_roles), torch.ones_like(roles))
            of_roles.addcmul_(model.penalty_gradient(self.embedding.roles), uses[:, None], value=recipe.penalty_weight)
        torch.cat(of_leaves, out=self._gradients[shard])
        self._role_gradients[shard] = of_roles

    def _both_ways(self, edges: Tensor) -> tuple[Tensor, Tensor]:
        """The askers and roles of the edges, and then of their reverses."""
        starts, roles, ends = edges.T
        return torch.cat([starts, ends]), torch.cat(
            [roles, (roles + self._relation_count) % (2 * self._relation_count)]
        )

    def _offsets(self, roles: Tensor, negatives: Tensor, corrections: Tensor) -> tuple[Tensor, Tensor]:
        """What to add to the negatives' scores, with a row for each role, and each query's row."""
        listed, offset_row = roles_present(roles, 2 * self._relation_count)
        offsets = corrections.repeat(len(listed), 1)
        for part in self._guidance:
            offsets += part.margins(listed, negatives)
        return offsets, offset_row

    def _contrast_gradient(self, positives: Tensor, scores: Tensor, contrast: Contrast) -> tuple[Tensor, Tensor]:
        recipe = self._recipe
        if recipe.margin is None:
            own, others = softmax_gradient(positives, scores, contrast)
        else:
            own, others = adversarial_gradient(positives, scores, contrast, recipe.margin, recipe.temperature)
        return own, thinned(others, recipe.learned_negatives) if recipe.learned_negatives else others


def _opposites(askers: Tensor) -> Tensor:
    """Each half's answers are the other half."""
    return askers.roll(len(askers) // 2, dims=0)
