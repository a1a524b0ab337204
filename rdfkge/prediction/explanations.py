"""Why a link is predicted: the entities most like one of its ends that already have it."""

from dataclasses import dataclass

import numpy as np
from torch.nn.functional import normalize

from rdfkge.embedding.embedding import Embedding
from rdfkge.graph.labels import Labels
from rdfkge.graph.links import Vocabulary
from rdfkge.graph.terms import Ids
from rdfkge.logic.rule import Atom
from rdfkge.prediction.features import Evidence
from rdfkge.threads import slices, workers

_NAMED = 3
_MAX_COMPARED = 4096
_STRONG_SHARE = 0.6


@dataclass(frozen=True)
class Explanation:
    text: str
    evidence: list[Atom]


class Explainer:
    def __init__(self, embedding: Embedding, evidence: Evidence, vocabulary: Vocabulary, labels: Labels) -> None:
        self._embedding, self._known, self._named = embedding, evidence.known, evidence.named
        self._neighbourhood, self._vocabulary, self._labels = evidence.neighbourhood, vocabulary, labels
        self._directions = normalize(embedding.entities)

    def explain(self, links: Ids) -> list[Explanation]:
        s, relations, o = links.T
        with workers():
            like_subject = self._most_similar(s, o, self._known.opposite(relations))
            like_object = self._most_similar(o, s, relations)
        companions = (column.tolist() for column in self._neighbourhood.companions(links))
        return list(map(self._word, links.tolist(), like_subject, like_object, *companions))

    def _most_similar(self, entities: Ids, anchors: Ids, roles: Ids) -> list[list[int]]:
        """For each entity, those most like it among the values of its (anchor, role)."""
        result: list[list[int]] = [[] for _ in entities]
        starts, counts = self._known.span(anchors, roles)
        with_peers = np.flatnonzero(counts)
        order = with_peers[np.argsort(starts[with_peers], kind="stable")]
        for group in np.split(order, np.flatnonzero(np.diff(starts[order])) + 1) if len(order) else []:
            start, count = starts[group[0]], counts[group[0]]
            peers = self._known.others[start : start + count : 1 + count // _MAX_COMPARED]
            peers = peers[self._named[peers]]
            directions = self._directions[self._embedding.index(peers)]
            for rows in slices(len(group), 1024):
                similarity = self._directions[self._embedding.index(entities[group[rows]])] @ directions.T
                best = similarity.topk(min(_NAMED, len(peers))).indices.cpu().numpy()
                for link, similar in zip(group[rows].tolist(), peers[best].tolist(), strict=True):
                    result[link] = similar
        return result

    def _word(
        self, link: list[int], like_subject: list[int], like_object: list[int], companion: int, share: float
    ) -> Explanation:
        """`companion` is a role that already joins the link's ends; `share` of its pairs have the link too."""
        entities, labels = self._vocabulary.entities, self._labels
        s, p, o = int(entities[link[0]]), int(self._vocabulary.relations[link[1]]), int(entities[link[2]])
        sentences, evidence = [], []
        if share >= _STRONG_SHARE:
            backwards, relation = divmod(companion, self._known.relation_count)
            other = int(self._vocabulary.relations[relation])
            evidence.append((o, other, s) if backwards else (s, other, o))
            sentences.append(
                f"The source has “{labels.sentence(evidence[0])}”, and {share:.0%} of such pairs have this too."
            )
        if peers := entities[like_subject].tolist():
            evidence += [(peer, p, o) for peer in peers]
            sentences.append(f"{labels[s]} resembles {self._names(peers)} “{labels[p]} {labels[o]}”.")
        elif peers := entities[like_object].tolist():
            evidence += [(s, p, peer) for peer in peers]
            sentences.append(f"{labels[o]} resembles {self._names(peers)} “{labels[s]} {labels[p]}” pointing to it.")
        if not sentences:
            sentences.append(
                f"Neither has “{labels[p]}” yet, but the other facts of {labels[s]} and {labels[o]} "
                "resemble those of the pairs that do."
            )
        return Explanation(" ".join(sentences), evidence)

    def _names(self, peers: list[int]) -> str:
        *others, last = (self._labels[peer] for peer in peers)
        return f"{', '.join(others)} and {last}, each with" if others else f"{last}, which has"
