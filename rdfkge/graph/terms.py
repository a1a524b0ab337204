"""The term dictionary. A term is its N-Triples text, so it is safe to paste into RDF and SPARQL."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from rdfkge.names import iri

Ids = NDArray[np.integer]
Mask = NDArray[np.bool_]
Floats = NDArray[np.floating]

IRI, BLANK, LITERAL, TRIPLE_TERM = range(4)
ILL_TYPED = -1
_KIND_BY_INITIAL = {"<": IRI, "_": BLANK, '"': LITERAL}


class Numbering(dict[str, int]):
    """Numbers each key the first time that it is looked up."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def __missing__(self, text: str) -> int:
        number = self[text] = len(self.texts)
        self.texts.append(text)
        return number


class Terms(Numbering):
    """`terms[text]` is a term's id and `terms.texts[id]` its text."""

    def __init__(self) -> None:
        super().__init__()
        self._kinds = np.empty(0, np.int8)
        self._values: Ids = np.empty(0, np.int32)
        self._first_with: dict[Hashable, int] = {}

    def named(self, prefixed: str) -> int:
        return self[iri(prefixed)]

    def get_named(self, prefixed: str) -> int:
        """Like `named`, but -1 for a term that is not here, rather than adding it. It also takes a whole IRI."""
        return self.get(prefixed if prefixed[0] == "<" else iri(prefixed), -1)

    def kinds(self) -> Ids:
        """IRI, BLANK, LITERAL or TRIPLE_TERM for each id."""
        if new := self.texts[len(self._kinds) :]:
            kinds = [TRIPLE_TERM if text[1] == "<" == text[0] else _KIND_BY_INITIAL[text[0]] for text in new]
            self._kinds = np.concatenate([self._kinds, np.array(kinds, np.int8)])
        return self._kinds

    def values_of(self) -> Ids:
        """For each id, that of the first literal with the same value, or ILL_TYPED. Other terms have their own."""
        from rdfkge.graph import literals  # training alone must run without pyoxigraph

        if (start := len(self._values)) < len(self):
            self._values = np.concatenate([self._values, np.arange(start, len(self), dtype=np.int32)])
            for term in (start + np.flatnonzero(self.kinds()[start:] == LITERAL)).tolist():
                if (text := self.texts[term])[-1] == ">" and (value := literals.value(text)) is not text:
                    first = self.get(value, term) if isinstance(value, str) else term  # a token is a string
                    self._values[term] = ILL_TYPED if value is None else self._first_with.setdefault(value, first)
        return self._values

    def mask(self, ids: Ids | Iterable[int]) -> Mask:
        chosen = np.zeros(len(self), bool)
        chosen[ids if isinstance(ids, np.ndarray) else list(ids)] = True
        return chosen

    def mask_named(self, *names: str) -> Mask:
        """Those of the names that are here."""
        return self.mask(term for term in map(self.get_named, names) if term >= 0)

    def spelled(self, triple: tuple[int, int, int]) -> tuple[str, str, str]:
        return self.texts[triple[0]], self.texts[triple[1]], self.texts[triple[2]]

    def lines(self, triples: Ids) -> Iterable[str]:
        """Each triple as `s p o`, without the closing dot."""
        texts = self.texts
        for start in range(0, len(triples), 65_536):
            for s, p, o in zip(*triples[start : start + 65_536].T.tolist(), strict=True):
                yield f"{texts[s]} {texts[p]} {texts[o]}"
