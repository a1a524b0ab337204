"""What an embedding's opinion of a link rests on: the entities most like one of its ends that already have it."""

import numpy as np
from torch.nn.functional import normalize

from rdfkge.embedding.embedding import Embedding
from rdfkge.graph.labels import Labels
from rdfkge.graph.terms import Ids
from rdfkge.logic.rule import Atom
from rdfkge.mining.index import RuleGraph
from rdfkge.threads import slices, workers

_NAMED = 3
_MAX_COMPARED = 4096


class Resemblance:
    def __init__(self, embedding: Embedding, graph: RuleGraph, labels: Labels) -> None:
        self._embedding, self._graph, self._labels = embedding, graph, labels

    def of(self, links: Ids) -> list[tuple[str, list[Atom]]]:
        """For each a sentence, and the facts that it names."""
        s, relations, o = links.T
        with workers():
            like_subject = self._most_similar(s, o, self._graph.known.opposite(relations))
            like_object = self._most_similar(o, s, relations)
            return list(map(self._word, links.tolist(), like_subject, like_object))

    def _most_similar(self, entities: Ids, anchors: Ids, roles: Ids) -> list[list[int]]:
        """For each entity, those most like it among the values of its (anchor, role)."""
        result: list[list[int]] = [[] for _ in entities]
        starts, counts = self._graph.known.span(anchors, roles)
        with_peers = np.flatnonzero(counts)
        order = with_peers[np.argsort(starts[with_peers], kind="stable")]
        for group in np.split(order, np.flatnonzero(np.diff(starts[order])) + 1) if len(order) else []:
            peers = self._graph.known.others[starts[group[0]] :][: counts[group[0]]]
            for link, similar in zip(group.tolist(), self._nearest(entities[group], peers), strict=True):
                result[link] = similar
        return result

    def _nearest(self, entities: Ids, peers: Ids) -> list[list[int]]:
        peers = peers[:: 1 + len(peers) // _MAX_COMPARED]
        peers, result = peers[self._graph.is_named[peers]], []
        table, index = self._embedding.entities, self._embedding.index
        directions = normalize(table[index(peers)])
        for rows in slices(len(entities), 1024):
            similarity = table[index(entities[rows])] @ directions.T
            result += peers[similarity.topk(min(_NAMED + 1, len(peers))).indices.cpu().numpy()].tolist()
        return [[peer for peer in row if peer != own][:_NAMED] for own, row in zip(entities, result, strict=True)]

    def _word(self, link: list[int], like_subject: list[int], like_object: list[int]) -> tuple[str, list[Atom]]:
        entities, labels = self._graph.vocabulary.entities, self._labels
        s, p, o = int(entities[link[0]]), int(self._graph.vocabulary.relations[link[1]]), int(entities[link[2]])
        if peers := entities[like_subject].tolist():
            return f"{labels[s]} resembles {self._names(peers)} “{labels[p]} {labels[o]}”.", [(e, p, o) for e in peers]
        if peers := entities[like_object].tolist():
            text = f"{labels[o]} resembles {self._names(peers)} “{labels[s]} {labels[p]}” pointing to it."
            return text, [(s, p, peer) for peer in peers]
        # Neither end has the relation yet.
        (holders,) = self._nearest(np.array(link[:1]), np.flatnonzero(self._graph.fan_out(link[1])))
        values = self._graph.known.others[self._graph.known.span(np.array(holders, int), link[1])[0]]
        facts = [
            (int(entities[holder]), p, int(entities[value])) for holder, value in zip(holders, values, strict=True)
        ]
        if not facts:
            return f"the facts of {labels[s]} and {labels[o]} resemble those of the pairs with “{labels[p]}”.", []
        return f"{labels[s]} resembles {self._names([fact[0] for fact in facts])} some “{labels[p]}”.", facts

    def _names(self, peers: list[int]) -> str:
        *others, last = (self._labels[peer] for peer in peers)
        return f"{', '.join(others)} and {last}, each with" if others else f"{last}, which has"
