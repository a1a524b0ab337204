"""Readable names for terms."""

from collections import defaultdict

from rdfkge.graph.syntax import local_name, parse_literal
from rdfkge.graph.terms import LITERAL, Ids, Terms
from rdfkge.names import PREFIXES, abbreviate, iri, property_entity

# In order of preference.
LABEL_PROPERTIES = (
    iri("rdfs:label"),
    iri("skos:prefLabel"),
    "<http://schema.org/name>",
    "<https://schema.org/name>",
    "<http://xmlns.com/foaf/0.1/name>",
)


class Labels(dict[int, str]):
    """`labels[id]`: the English or untagged label if there is one, else any, else the end of the IRI."""

    def __init__(self, terms: Terms, triples: Ids) -> None:
        self._terms, self._texts = terms, terms.texts
        self._choices: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for preference, text in enumerate(LABEL_PROPERTIES):
            stated = triples[triples[:, 1] == terms.get(text, -1)]
            for subject, _, label in stated[terms.kinds()[stated[:, 2]] == LITERAL].tolist():
                self._choices[subject].append((preference, label))

    def __missing__(self, term: int) -> str:
        ranked, entity = [], self._terms.get(property_entity(self._texts[term]) or "", -1)
        for preference, label in self._choices.get(term, []) or self._choices.get(entity, []):
            parsed = parse_literal(self._texts[label])
            foreign = (parsed.language or "en").split("-")[0] != "en"
            ranked.append((foreign, preference, parsed.value))
        text = self._texts[term]
        short = "is a" if text == iri("rdf:type") else "(unnamed)" if text[0] == "_" else abbreviate(text)
        name = self[term] = min(ranked)[2] if ranked else local_name(short)
        return name

    def is_internal(self, term: int) -> bool:
        return self._texts[term].startswith(f"<{PREFIXES['kge']}")

    def sentence(self, triple: tuple[int, int, int]) -> str:
        return " ".join(self[term] for term in triple)
