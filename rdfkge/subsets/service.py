"""An endpoint as a supplier. It is asked one query at a time, about a batch of terms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

from rdfkge.errors import StoreError
from rdfkge.graph.hashing import digest
from rdfkge.graph.syntax import literal
from rdfkge.progress import counting
from rdfkge.stores.endpoint import Endpoint
from rdfkge.stores.patience import may_be_too_much
from rdfkge.stores.store import Triple, batches
from rdfkge.subsets.cache import Cache
from rdfkge.subsets.supplier import NO_TERM, Ask, Supplier
from rdfkge.subsets.vocabulary import AXIOMS, BEST

TERMS_PER_QUERY = 200


class Service(Supplier):
    def __init__(self, endpoint: Endpoint, source_pattern: str, cache: Cache, languages: Sequence[str]) -> None:
        super().__init__(languages)
        self._endpoint, self._source, self._cache = endpoint, source_pattern, cache

    def find(self, *asks: Ask) -> list[Triple]:
        parts = [part for ask in asks for part in _in_batches(ask)]
        return [triple for part in counting(parts, f"Asking {self._endpoint.name}") for triple in self._answer(part)]

    def holders(self, ask: Ask, limit: int) -> list[str]:
        found: dict[str, None] = {}
        for part in _in_batches(ask):
            subjects = f"SELECT DISTINCT ?s WHERE {{ {self._pattern(part)} FILTER (isIRI(?s)) }} LIMIT {limit}"
            pattern = f"{{ {subjects} }} BIND ({NO_TERM} AS ?p) BIND ({NO_TERM} AS ?o)"
            answer = self._cache.answer(self._key(pattern), partial(self._endpoint.matching, pattern))
            found |= dict.fromkeys(s for s, _, _ in answer)
            if len(found) >= limit:
                break
        return list(found)[:limit]

    def look_up(self, ask: Ask) -> list[Triple]:
        return self.find(ask)

    def axioms(self, ask: Ask) -> list[Triple]:
        return self._cache.select(self._all_axioms, ask)

    @cached_property
    def _all_axioms(self) -> int:
        pattern = " UNION ".join(f"{{ {self._pattern(ask)} }}" for ask in AXIOMS)
        return self._cache.filled(self._key(pattern), partial(self._endpoint.matching, pattern))

    def _answer(self, ask: Ask) -> list[Triple]:
        return self._cache.answer(self._key(self._pattern(ask)), partial(self._fetch, ask))

    def _fetch(self, ask: Ask) -> list[Triple]:
        try:
            return self._endpoint.matching(self._pattern(ask))
        except StoreError as error:
            size = len(ask.subjects or ask.objects or ())
            if size < 2 or not may_be_too_much(error):
                raise
        return list(chain.from_iterable(map(self._fetch, _in_batches(ask, -(-size // 2)))))

    def _pattern(self, ask: Ask) -> str:
        columns = {name: terms for name, terms in zip("spo", ask.columns, strict=True) if terms is not None}
        # A second VALUES would be joined with the first before either is used, so few predicates are only filtered.
        leading = "s" if "s" in columns else "o" if "o" in columns else "p"
        conditions = [f"?{name} IN ({', '.join(sorted(terms))})" for name, terms in columns.items() if name != leading]
        if leading == "o" and "p" in columns:  # but a class can be the object of very many other triples
            conditions, joined = [], f"VALUES ?p {{ {' '.join(sorted(columns['p']))} }}"
        else:
            joined = ""
        tags = "".join(f" || langMatches(LANG(?o), {literal(language)})" for language in self.languages)
        conditions += [f'!isLiteral(?o) || LANG(?o) = ""{tags}'] * ("o" not in columns)
        conditions += ["isBlank(?s) || isBlank(?o)"] * ask.only_blank
        conditions += [f"NOT EXISTS {{ ?o a {BEST} }}"] * ask.spare_best
        filters = " ".join(f"FILTER ({condition})" for condition in conditions)
        return f"VALUES ?{leading} {{ {' '.join(sorted(columns[leading]))} }} {joined} {self._source} {filters}"

    def _key(self, pattern: str) -> str:
        return digest(f"{self._endpoint.name} {pattern}")


def _in_batches(ask: Ask, size: int | None = None) -> Iterator[Ask]:
    if ask.is_empty:
        return
    if ask.subjects is None and ask.objects is None:
        yield ask
    for terms in map(set, batches(sorted(ask.subjects or ask.objects or ()), size or TERMS_PER_QUERY)):
        yield replace(ask, subjects=terms) if ask.subjects else replace(ask, objects=terms)
