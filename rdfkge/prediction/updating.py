"""Carrying what was learned over to a graph that has changed a little, instead of learning it again."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch

from rdfkge.embedding.embedding import Embedding
from rdfkge.graph.hashing import Hashes
from rdfkge.graph.terms import Ids, Mask
from rdfkge.graph.triples import among, from_columns
from rdfkge.mining.paths import NO_STEP
from rdfkge.prediction.assessor import Assessed, Shortlist
from rdfkge.prediction.candidates import Focus
from rdfkge.prediction.examining import MIN_LINKS
from rdfkge.prediction.learning import Learned, Learner
from rdfkge.prediction.predictor import Prospect, Trained, conclude
from rdfkge.prediction.results import Findings
from rdfkge.progress import log

MAX_DRIFT, _MAX_DRIFT_OF_A_RELATION = 0.1, 0.5
"""Shares of the links: of all since the last full run, and of one relation at once."""
_ALWAYS_FEW = 20
_MIN_EPOCHS, _LINK_VISITS = 1, 250_000
_MIN_ASKED, _SHARE_ASKED = 3000, 0.1
"""Of the entities, the most disturbed are asked about again."""


class Update:
    def __init__(self, earlier: Trained, entity_hashes: Hashes, relation_hashes: Hashes, prospect: Prospect) -> None:
        """The hashes are those of the earlier vocabulary. They also recognise a blank node under a new label."""
        self._earlier, self._prospect, self._knowledge = earlier, prospect, prospect.knowledge
        hashes, vocabulary = self._knowledge.source.hashes, self._knowledge.vocabulary
        # The `_now` arrays give the present number by the earlier one, and the `_then` arrays the reverse.
        self._entity_now, self._entity_then = _matched(entity_hashes, hashes[vocabulary.entities])
        self._relation_now, self._relation_then = _matched(relation_hashes, hashes[vocabulary.relations])
        before, now = self._renumbered(earlier.learned.rules.graph.links.all), self._knowledge.links.all
        whole = (before >= 0).all(axis=1)
        self._added = now[~among(now, before[whole])]
        removed = np.concatenate([before[~whole], before[whole][~among(before[whole], now)]])
        self._changed = np.concatenate([self._added, removed])

    @cached_property
    def obstacle(self) -> str | None:
        """Why it is better to learn in full, if it is."""
        sizes, count = self._knowledge.graph.known.role_sizes, len(self._relation_then)
        drift, total = self._earlier.drift + len(self._changed), len(self._knowledge.links.all)
        if drift > max(_ALWAYS_FEW, MAX_DRIFT * total):
            return f"{drift:,} links have come or gone since the last full run, and there are {total:,}"
        rejected = self._renumbered(self._earlier.rejected)
        settled = np.concatenate([self._knowledge.rejected, self._added])
        if not among(rejected[rejected.min(axis=1, initial=0) >= 0], settled).all():
            return "a rejection that the model has learned from was taken back"
        changes = np.bincount(self._changed[self._changed[:, 1] >= 0, 1], minlength=count)
        upset = changes > np.maximum(_ALWAYS_FEW, _MAX_DRIFT_OF_A_RELATION * sizes[:count])
        assessor = self._earlier.assessor
        if assessor:
            upset |= (_moved(assessor.relation_codes, self._relation_then) < 0) & (sizes[:count] >= MIN_LINKS)
        for relation in self._knowledge.vocabulary.relations[upset].tolist():
            return f"{self._prospect.labels[relation]} is new or much changed"
        return None

    def run(self, learner: Learner, is_same_source: bool) -> tuple[Trained, Findings]:
        earlier, shortlist = self._earlier, self._shortlist()
        log.info("Starting from the last model: %s links have come or gone.", f"{len(self._changed):,}")
        embedded = earlier.learned.embedded
        if embedded:
            start = self._carried(embedded.embedding)
            epochs = min(earlier.epochs, max(_MIN_EPOCHS, _LINK_VISITS // len(self._knowledge.links.stated)))
            has_news = bool(len(self._changed) or len(self._knowledge.rejected) > len(earlier.rejected))
            embedded = learner.continued(start, epochs * has_news)
        rules = learner.rules_of(self._knowledge.graph, embedded, self._paths())
        trained = replace(
            earlier,
            learned=Learned(rules, embedded),
            drift=earlier.drift + len(self._changed),
            shortlist=shortlist if is_same_source else None,
        )
        if assessor := earlier.assessor:
            entities = _moved(assessor.entity_codes, self._entity_then)
            relations = _moved(assessor.relation_codes, self._relation_then)
            trained = replace(trained, assessor=replace(assessor, entity_codes=entities, relation_codes=relations))
        focus = Focus(self._disturbed(), shortlist.assessed.links) if shortlist else None
        return conclude(self._prospect, trained, focus=focus)

    def _renumbered(self, links: Ids) -> Ids:
        s, p, o = links.T
        return from_columns(self._entity_now[s], self._relation_now[p], self._entity_now[o])

    def _shortlist(self) -> Shortlist | None:
        """The earlier one, if it reaches low enough."""
        if not (earlier := self._earlier.shortlist) or earlier.lowest > self._prospect.lowest_kept:
            return None
        links = self._renumbered(earlier.assessed.links)
        open_still = links.min(axis=1) >= 0
        open_still[open_still] = ~among(links[open_still], self._added)
        return Shortlist(Assessed(links, *earlier.assessed[1:]).where(open_still), earlier.lowest)

    def _roles_then(self) -> Ids:
        then, count = self._relation_then, len(self._relation_now)
        return np.concatenate([then, np.where(then >= 0, then + count, -1)])

    def _carried(self, earlier: Embedding) -> Embedding:
        """With a row for each present entity and role. A newcomer's has no sum of squares, and is learned anew."""
        assert earlier.squares
        roles = self._roles_then()[: len(self._relation_then) * (1 + earlier.model.reciprocal)]
        rows = [torch.from_numpy(then).long() for then in (self._entity_then, roles)]
        entities = earlier.entities if earlier.inputs is None else earlier.inputs
        squares = [sums[then] * (then >= 0) for sums, then in zip(earlier.squares, rows, strict=False)]
        squares += earlier.squares[len(rows) :]
        return replace(earlier, entities=entities[rows[0]], roles=earlier.roles[rows[1]], squares=tuple(squares))

    def _paths(self) -> Ids:
        paths, now, count = self._earlier.learned.rules.paths["path"], self._relation_now, len(self._relation_then)
        gone = NO_STEP - 1
        roles = np.concatenate([np.where(now >= 0, now, gone), np.where(now >= 0, now + count, gone)])
        paths = np.where(paths == NO_STEP, NO_STEP, roles[paths]).astype(np.int32)
        return paths[(paths != gone).all(axis=1)]

    def _disturbed(self) -> Mask:
        """By entity: those whose own links, or whose neighbours' links, have changed the most."""
        known = self._knowledge.graph.known
        wanted = max(_MIN_ASKED, int(_SHARE_ASKED * known.entity_count))
        if wanted >= known.entity_count:
            return np.ones(known.entity_count, bool)
        ends, degrees = self._changed[:, ::2].ravel(), np.maximum(known.degrees, 1)
        own = np.bincount(ends[ends >= 0], minlength=known.entity_count) / degrees
        total = (own > 0) + np.bincount(known.entities, own[known.others], known.entity_count) / degrees
        return total > np.partition(total, -wanted - 1)[-wanted - 1] if (own > 0).sum() < wanted else own > 0


def _matched(before: Hashes, now: Hashes) -> tuple[Ids, Ids]:
    """Each one's place in the other, or -1."""
    _, then_places, now_places = np.intersect1d(before, now, return_indices=True)
    forwards, backwards = np.full(len(before), -1, np.int32), np.full(len(now), -1, np.int32)
    forwards[then_places], backwards[now_places] = now_places, then_places
    return forwards, backwards


def _moved(values: Ids, then: Ids) -> Ids:
    return np.where(then >= 0, values[then], -1)
