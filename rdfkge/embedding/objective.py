"""What training minimises: the loss, the regulariser and the guidance's terms."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from rdfkge.embedding.guidance.part import Examples, Guidance, Scored, truth_scale
from rdfkge.embedding.losses import loss_gradient
from rdfkge.embedding.models.model import Model
from rdfkge.embedding.negatives import Negatives
from rdfkge.embedding.products import Layout, roles_present
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.row_sums import rows_of
from rdfkge.embedding.sampling import thinned
from rdfkge.embedding.softmax import Contrast
from rdfkge.graph.links import Links

_MAX_RIVAL_RELATIONS = 512


class Shard(NamedTuple):
    """Its queries are the links, and then their reverses."""

    links: Tensor
    ends: Tensor
    roles: Tensor
    askers: Tensor
    """The points of the ends."""
    negatives: Tensor
    corrections: Tensor
    rivals: Tensor
    """The points of the negatives."""


class Shown(NamedTuple):
    """Some examples of a guidance, as queries in both directions."""

    part: Examples
    numbers: Tensor
    roles: Tensor
    points: Tensor


class Objective:
    def __init__(
        self,
        links: Links,
        recipe: Recipe,
        guidance: Sequence[Guidance],
        negatives: Negatives,
        layout: Layout,
        device: torch.device,
    ) -> None:
        self._recipe, self._guidance, self._negatives, self.layout = recipe, guidance, negatives, layout
        self._penalty_weight = recipe.penalty_weight * min((part.regulariser_share for part in guidance), default=1)
        self._relation_count = len(links.vocabulary.relations)
        sizes = np.bincount(links.stated[:, 1], minlength=self._relation_count) + 1
        self._relation_shares = torch.as_tensor(sizes / sizes.sum(), dtype=torch.float32, device=device)
        with_loops = np.isin(np.arange(self._relation_count), links.all[links.all[:, 0] == links.all[:, 2], 1])
        self._loop_weights = recipe.loop_weight * torch.as_tensor(np.tile(~with_loops, 2), device=device)

    def terms(
        self, model: Model, role_weights: Tensor, shard: Shard, shown: Sequence[Shown]
    ) -> tuple[list[Tensor], list[Any]]:
        """Tensors to differentiate, and the objective's slope for each, or None for a term of its sum."""
        role_table = model.role_table(role_weights)
        queries = model.ask(shard.askers, role_table, shard.roles, self.layout)
        positives = model.paired(queries, _opposites(shard.askers))
        scores = model.against(queries, model.as_answers(shard.rivals, self.layout))
        terms = list(self._side_terms(model, role_weights, shard, queries, positives))
        if shown:
            to_log_odds = truth_scale(positives.detach(), scores.detach())
        for part, numbers, roles, points in shown:
            either_way = model.paired(model.ask(points, role_table, roles, self.layout), _opposites(points))
            log_odds = to_log_odds(either_way.view(2, len(numbers), -1).mean(dim=0))
            terms.append(part.loss(numbers, Scored(log_odds, *points.view(2, *log_odds.shape, -1))))
        slopes: list[Any] = [*self._slopes(positives.detach(), scores.detach(), shard), *[None] * len(terms)]
        terms = [positives, scores, *terms]
        if self._recipe.regulariser == "dura" and self._penalty_weight:
            # Zhang et al. 2020, in its basic form: the squared lengths of the query and of the answer.
            vectors = model.query_vectors(queries)
            terms += [shard.askers, shard.askers if vectors is None else vectors]
            slopes += [2 * self._penalty_weight * rows.detach() for rows in terms[-2:]]
        return terms, slopes

    def regularise(
        self, model: Model, askers: Tensor, of_askers: Tensor, roles: Tensor, table: Tensor, of_table: Tensor
    ) -> None:
        """Adds the gradient of L2 or N3 to that of the askers' weights, and of the roles' table."""
        if self._recipe.regulariser == "dura" or not self._penalty_weight:
            return
        gradient = model.cubes_gradient if self._recipe.regulariser == "n3" else lambda weights: 2 * weights
        # Each entity is regularised as the start of one query and as the answer to another.
        of_askers.add_(gradient(askers), alpha=2 * self._penalty_weight)
        uses = roles.new_zeros(len(table)).scatter_add_(0, roles % len(table), torch.ones_like(roles))
        of_table.addcmul_(gradient(table), uses[:, None], value=self._penalty_weight)

    def _side_terms(
        self, model: Model, role_weights: Tensor, shard: Shard, queries: Any, positives: Tensor
    ) -> Iterator[Tensor]:
        recipe = self._recipe
        for part in self._guidance:
            if (penalty := part.penalty(role_weights)) is not None:
                yield len(shard.links) * penalty
        if (loss := self._relation_loss(model, role_weights, shard, positives)) is not None:
            yield 2 * recipe.relation_weight * loss
        if recipe.loop_weight:
            bar = positives if recipe.loss in ("cross-entropy", "margin") else -recipe.margin
            yield softplus(model.paired(queries, shard.askers) - bar) @ self._loop_weights[shard.roles]

    def _relation_loss(self, model: Model, role_weights: Tensor, shard: Shard, positives: Tensor) -> Tensor | None:
        """Of many relations, those of the shard's first links stand for all."""
        (subjects, objects), own = shard.askers.chunk(2), shard.links[:, 1]
        if self._relation_count <= _MAX_RIVAL_RELATIONS:
            scores = model.relation_scores(subjects, objects, role_weights[: self._relation_count])
            return None if scores is None else cross_entropy(scores, own, reduction="sum")
        rivals = own[: _MAX_RIVAL_RELATIONS // 4]
        if (scores := model.relation_scores(subjects, objects, rows_of(role_weights, rivals))) is None:
            return None
        scores = (scores - (len(rivals) * self._relation_shares[rivals]).log()).masked_fill(
            own[:, None] == rivals, -1e30
        )
        return softplus(scores.logsumexp(dim=1) - positives[: len(own)]).sum()

    def _slopes(self, positives: Tensor, scores: Tensor, shard: Shard) -> tuple[Tensor, Tensor]:
        listed, offset_row = roles_present(shard.roles, 2 * self._relation_count)
        offsets = shard.corrections.repeat(len(listed), 1)
        offsets += self._negatives.log_weights(listed, shard.negatives)
        for part in self._guidance:
            offsets += part.margins(listed, shard.negatives)
        contrast = Contrast(shard.negatives, _opposites(shard.ends), offsets, offset_row)
        own, others = loss_gradient(positives, scores, contrast, self._recipe)
        if (by_role := self._negatives.role_weights) is not None:
            own, others = own * by_role[shard.roles], others.mul_(by_role[shard.roles, None])
        count = self._recipe.learned_negatives
        return own, thinned(others.float(), count) if count else others


def _opposites(askers: Tensor) -> Tensor:
    """Each half's answers are the other half."""
    return askers.roll(len(askers) // 2, dims=0)
