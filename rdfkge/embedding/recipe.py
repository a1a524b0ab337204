"""The settings of training, chosen from the size of the graph so that users need not."""

from dataclasses import dataclass, replace
from typing import Any

import torch

from rdfkge.embedding.models import load_model
from rdfkge.embedding.models.model import Model
from rdfkge.embedding.sampling import epoch_size
from rdfkge.graph.links import Links
from rdfkge.settings import Learning
from rdfkge.team import Team
from rdfkge.threads import core_count

_MIN_STEPS_PER_EPOCH = 16
_MAX_SHARDS = 8
_MAX_WEIGHTS, _NARROWEST = 1 << 24, 128
"""A large graph's table of entities is narrowed to this size, down to this width."""
_MAX_SCORES_IN_A_SHARD = 1 << 25
_REGULARISER_SCALES = {"n3": 1.0, "dura": 1.0, "l2": 1 / 3, "none": 0.0}
_USUAL_GAP = 1.0
_BESIDE_CROSS_ENTROPY = 0.1
"""Of the regulariser. The other losses ask less of a model, and the same weight would shrink it to nothing."""


@dataclass(frozen=True)
class Recipe:
    dimension: int
    shards: int
    """A step's batch is this many shards, worked on side by side."""
    shard_size: int
    negatives: int
    """For each shard, shared by its links in both directions."""
    regulariser_weight: float
    """As it suits N3 in ComplEx."""
    ranks: int = 1
    """Each has that many shards."""
    regulariser: str = "n3"
    regulariser_scale: float = 1.0
    """The model's weight, as a multiple of that."""
    loss: str = "cross-entropy"
    sampler: str = "frequent"
    learning_rate: float = 0.1
    relation_weight: float = 0.125
    """Of predicting the relation from its two ends (Chen et al. 2021)."""
    role_rate: float = 1.0
    """The roles' learning rate, as a multiple of the entities'."""
    shared_rate: float = 1.0
    """Likewise that of a shared matrix with one column. It falls with the root of their number."""
    dropout: float = 0.0
    """For models that `normalise`."""
    loop_weight: float = 0.0
    """Of the asker itself as a negative, where the relation has no loops. By distance it is often the best answer."""
    margin: float = 0.0
    """The gap of the margin loss. In the logistic and self-adversarial ones, what is added to a score."""
    temperature: float = 1.0
    learned_negatives: int | None = None
    """For each query, a sample of this many passes the gradient on, where that costs more than the score."""
    epochs_per_check: int = 1
    """Of the validation MRR. More for models that learn slowly and are dear to rank with."""
    patience: int = 3
    """Training stops after this many checks without a gain."""
    validation_links: int = 2000
    """At most."""

    @classmethod
    def for_links(cls, links: Links, model: Model, dimension: int | None, device: torch.device) -> "Recipe":
        entity_count = len(links.vocabulary.entities)
        largest_batch = max(64, epoch_size(links) // _MIN_STEPS_PER_EPOCH)
        if device.type == "cpu":
            shards = max(2, min(core_count(), _MAX_SHARDS, largest_batch // 256))
            shard_size, negatives = min(512, largest_batch // shards), 512
            patience, validation_links = cls.patience, cls.validation_links
        else:
            shards, shard_size, negatives = 1, min(4096, max(64, largest_batch // 2)), 2048
            # Epochs and ranking are cheap, so it pays to look longer and more closely for a gain.
            patience, validation_links = 10, 10_000
        links_per_entity = len(links.stated) / entity_count
        usual = cls(
            dimension=dimension or default_dimension(links, model),
            shards=shards,
            shard_size=shard_size,
            negatives=negatives,
            # The fewer links an entity has, the more easily they are learned by heart.
            regulariser_weight=min(0.1, max(0.01, 0.25 / links_per_entity)),
            # A row that is seldom touched needs longer steps.
            learning_rate=min(0.3, max(0.1, 0.7 / links_per_entity)),
            patience=patience,
            validation_links=validation_links,
        )
        if links.is_large and device.type == "cpu":
            # Longer steps spend less time in Python, and the few epochs need a high rate.
            usual = replace(usual, shard_size=2048, negatives=256, learning_rate=0.3)
        return replace(usual, **model.tuning)

    def as_chosen(self, learning: Learning, entity_count: int) -> "Recipe":
        """With the user's choices in place of the model's."""
        chosen: dict[str, Any] = {name: getattr(learning, name) for name in ("loss", "regulariser", "learning_rate")}
        chosen["margin"] = _USUAL_GAP if learning.margin is None and learning.loss == "margin" else learning.margin
        recipe = replace(self, **{name: value for name, value in chosen.items() if value is not None})
        if self.loss == "cross-entropy" != recipe.loss:
            recipe = replace(recipe, regulariser_scale=_BESIDE_CROSS_ENTROPY * recipe.regulariser_scale)
        if learning.regulariser_weight is not None:
            kind = "l2" if recipe.regulariser == "none" and not learning.regulariser else recipe.regulariser
            scale = 1 / (_REGULARISER_SCALES[kind] or 1)
            weight = learning.regulariser_weight
            recipe = replace(recipe, regulariser=kind, regulariser_weight=weight, regulariser_scale=scale)
        if learning.negatives == "1-to-all":
            size = max(1, min(recipe.shard_size, _MAX_SCORES_IN_A_SHARD // (2 * entity_count)))
            recipe = replace(recipe, negatives=entity_count, shard_size=size)
        return replace(recipe, sampler=learning.negatives or recipe.sampler)

    def among(self, team: Team, links: Links) -> "Recipe":
        shards = max(1, self.shards // team.on_this_machine)
        size = min(self.shard_size, max(32, epoch_size(links) // _MIN_STEPS_PER_EPOCH // (shards * team.size)))
        return self if team.size == 1 else replace(self, ranks=team.size, shards=shards, shard_size=size)

    @property
    def batch_size(self) -> int:
        return self.ranks * self.shards * self.shard_size

    @property
    def penalty_weight(self) -> float:
        return self.regulariser_weight * self.regulariser_scale * _REGULARISER_SCALES[self.regulariser]


def with_dimension(learning: Learning, links: Links) -> Learning:
    """Fixed from all the links, so that models of a part of them have the same."""
    return replace(learning, dimension=learning.dimension or default_dimension(links, load_model(learning.model)))


def default_dimension(links: Links, model: Model) -> int:
    """More dimensions pay only where there are many links, and many for each entity."""
    count, entities = len(links.stated), len(links.vocabulary.entities)
    reals = 512 if count > min(max(100_000, 5 * entities), max(20_000, 12 * entities)) else 256
    while links.is_large and reals > _NARROWEST and reals * entities > _MAX_WEIGHTS:
        reals //= 2
    return min(reals // model.reals_per_dimension, model.max_default_dimension)
