"""Finding the term that a user means."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from urllib.parse import unquote

from rdfkge.errors import InputError
from rdfkge.graph.syntax import local_name
from rdfkge.names import PREFIXES, iri
from rdfkge.settings import DEFAULT_BASE, DEFAULT_PREDICATE_BASE

_WELL_KNOWN = {
    **{prefix: (namespace,) for prefix, namespace in PREFIXES.items()},
    "wd": ("http://www.wikidata.org/entity/",),
    "wdt": ("http://www.wikidata.org/prop/direct/",),
    "dbo": ("http://dbpedia.org/ontology/",),
    "dbp": ("http://dbpedia.org/property/",),
    "dbr": ("http://dbpedia.org/resource/",),
    "yago": ("http://yago-knowledge.org/resource/",),
    "schema": ("http://schema.org/", "https://schema.org/"),
    "foaf": ("http://xmlns.com/foaf/0.1/",),
    "dc": ("http://purl.org/dc/elements/1.1/",),
    "dct": ("http://purl.org/dc/terms/",),
    "dcterms": ("http://purl.org/dc/terms/",),
}
_MAX_SEARCHED_FOR_HINTS = 50_000

_Positions = Mapping[str, list[int]]


def expansions(name: str, prefixes: Mapping[str, str]) -> list[str]:
    """The IRIs that a prefixed name can stand for: none, unless its prefix is declared or well known."""
    prefix, colon, local = name.partition(":")
    namespaces = (prefixes[prefix],) if prefix in prefixes else _WELL_KNOWN.get(prefix, ())
    return [f"<{namespace}{local}>" for namespace in namespaces if colon]


class TermIndex:
    """Each kind of spelling is indexed when it is first needed, so labels may be lazy."""

    def __init__(self, terms: Sequence[str], labels: Iterable[str] = ()) -> None:
        self._terms, self._labels = terms, labels

    def find(self, name: str, what: str, prefixes: Mapping[str, str] = {}) -> int:
        """The position of the term with this IRI or prefixed name or, failing that, this end of an IRI or label."""
        name = name.strip()
        matches = self.matches(name, prefixes)
        if len(matches) > 1:
            choices = ", ".join(self._terms[match] for match in matches[:5])
            raise InputError(f"the {what} {name!r} is ambiguous; give one of {choices}")
        if not matches:
            raise InputError(f"unknown {what} {name!r}{self._hint(name)}")
        return matches[0]

    def matches(self, name: str, prefixes: Mapping[str, str] = {}) -> list[int]:
        """The positions of all terms that have the name in the most exact way that any has it."""
        expanded = [iri("rdf:type")] if name == "a" else expansions(name, prefixes)
        for term in (_bracketed(name), *expanded):
            if term in self._by_term:
                return [self._by_term[term]]
        ends_so = dict.fromkeys(self._by_table_name.get(name, []) + self._by_ending.get(name, []))
        found = list(ends_so) or self.labelled(name)
        if found or expanded or ":" not in name:
            return found
        return self._by_ending.get(name.partition(":")[2], [])

    def labelled(self, label: str) -> list[int]:
        """Letter case counts only where it tells labels apart."""
        alike = self._by_folded_label.get(label.casefold(), [])
        return [position for position in alike if self._label_list[position] == label] or alike

    def _hint(self, name: str) -> str:
        endings = list(self._by_ending)[:_MAX_SEARCHED_FOR_HINTS]
        close = get_close_matches(local_name(_bracketed(name)), endings, n=1, cutoff=0.7)
        return f"; did you mean {self._terms[self._by_ending[close[0]][0]]}?" if close else ""

    @cached_property
    def _by_term(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self._terms)}

    @cached_property
    def _by_table_name(self) -> _Positions:
        """A name with a slash or a colon is more than the end of its IRI."""
        bases = (f"<{DEFAULT_BASE}", f"<{DEFAULT_PREDICATE_BASE}")
        return _grouped(
            (position, unquote(term[len(base) : -1]))
            for base in bases
            for position, term in enumerate(self._terms)
            if term.startswith(base)
        )

    @cached_property
    def _by_ending(self) -> _Positions:
        return _grouped(enumerate(map(local_name, self._terms)))

    @cached_property
    def _label_list(self) -> list[str]:
        return list(self._labels)

    @cached_property
    def _by_folded_label(self) -> _Positions:
        return _grouped(enumerate(map(str.casefold, self._label_list)))


def _bracketed(name: str) -> str:
    return f"<{name.removeprefix('<').removesuffix('>')}>"


def _grouped(spellings: Iterable[tuple[int, str]]) -> _Positions:
    positions = defaultdict(list)
    for position, spelling in spellings:
        positions[spelling].append(position)
    return positions
