"""The settings of training, chosen from the size of the graph so that users need not."""

from dataclasses import dataclass

import torch

from rdfkge.embedding.sampling import epoch_size
from rdfkge.graph.links import Links
from rdfkge.threads import core_count

_MIN_STEPS_PER_EPOCH = 16
_MAX_SHARDS = 8


@dataclass(frozen=True)
class Recipe:
    dimension: int
    shards: int
    """A step's batch is this many shards, worked on side by side."""
    shard_size: int
    negatives: int
    """For each shard, shared by its links in both directions."""
    penalty_weight: float
    learning_rate: float = 0.1
    relation_weight: float = 0.125
    """Of predicting the relation from its two ends (Chen et al. 2021)."""

    @classmethod
    def for_links(cls, links: Links, dimension: int | None, device: torch.device) -> "Recipe":
        entity_count = len(links.vocabulary.entities)
        largest_batch = max(64, epoch_size(links) // _MIN_STEPS_PER_EPOCH)
        if device.type == "cpu":
            shards = max(2, min(core_count(), _MAX_SHARDS, largest_batch // 256))
            shard_size, negatives = min(512, largest_batch // shards), 512
        else:
            shards, shard_size, negatives = 1, min(4096, largest_batch), 4096
        links_per_entity = len(links.stated) / entity_count
        return cls(
            dimension=dimension or default_dimension(links),
            shards=shards,
            shard_size=shard_size,
            negatives=negatives,
            # The fewer links an entity has, the more easily they are learned by heart.
            penalty_weight=min(0.1, max(0.01, 0.25 / links_per_entity)),
            # A row that is seldom touched needs longer steps.
            learning_rate=min(0.3, max(0.1, 0.7 / links_per_entity)),
        )


def default_dimension(links: Links) -> int:
    """More dimensions pay only where there are many links, and many for each entity."""
    return 256 if len(links.stated) > max(100_000, 5 * len(links.vocabulary.entities)) else 128
