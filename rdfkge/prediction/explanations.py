"""Why a link is likely: its best rules with the facts that fired them, or else what the embedding rests on."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from rdfkge.graph.hashing import digest
from rdfkge.graph.labels import Labels
from rdfkge.graph.terms import BLANK, Ids, Terms
from rdfkge.graph.triples import rows_by_group
from rdfkge.logic.rule import Atom, Rule
from rdfkge.mining.applier import WORK_PER_ASKER, Applier
from rdfkge.mining.counting import made_exact
from rdfkge.mining.firing import NO_RULE, TOP
from rdfkge.mining.groundings import groundings
from rdfkge.prediction.evidence import Embedded
from rdfkge.prediction.resemblance import Resemblance
from rdfkge.prediction.results import CitedRule
from rdfkge.rule_files.sparql import construct_query
from rdfkge.rule_files.wording import rule_key, rule_text
from rdfkge.schema.closure import Closure
from rdfkge.threads import side_by_side

_RULES_NAMED = 3
_WORTH_NAMING, _FAINT = 0.5, 0.1
"""A further rule needs this share of the best one's confidence, and this confidence."""
_CONVINCING = 0.3
"""Below this confidence a rule is not the whole reason."""
_WORK_TO_RECOUNT = 1_000_000


@dataclass(frozen=True)
class Firing:
    rule: CitedRule
    facts: list[Atom]
    """Its body's, stated or entailed."""


@dataclass
class Explanation:
    firings: list[Firing] = field(default_factory=list)
    denials: list[Firing] = field(default_factory=list)
    resemblance: str | None = None
    text: str = ""
    evidence: list[Atom] = field(default_factory=list)
    """The source facts behind all that the text names, but for those about blank nodes."""

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(firing.rule.id for firing in self.firings)

    @property
    def against(self) -> tuple[str, ...]:
        return tuple(firing.rule.id for firing in self.denials)


class Explainer:
    def __init__(self, applier: Applier, embedded: Embedded | None, closure: Closure, labels: Labels) -> None:
        self._applier, self._graph, self._embedded = applier, applier.rules.graph, embedded
        self._closure, self._labels = closure, labels
        # Not methods: that cycle would keep the graph and the model in memory while the results are published.
        self._cite, self._sources = (
            cache(partial(_cited, closure.terms, labels)),
            cache(partial(_source_facts, closure)),
        )
        self._cited: dict[str, CitedRule] = {}

    @property
    def cited(self) -> list[CitedRule]:
        """The rules that the explanations so far have named, most confident first."""
        return sorted(self._cited.values(), key=lambda rule: (-rule.confidence, rule.id))

    def explain(self, links: Ids) -> list[Explanation]:
        explanations = [Explanation() for _ in links]
        numbers = self._best_rules(links)
        rows, places = np.nonzero(numbers != NO_RULE)
        distinct, rule_of = np.unique(numbers[rows, places], return_inverse=True)
        rules = made_exact(self._graph, [self._applier.rules[number] for number in distinct.tolist()], _WORK_TO_RECOUNT)
        bodies = groundings(self._graph, rules, np.column_stack([rule_of, links[rows, ::2]]))
        for row, number, facts in zip(rows.tolist(), rule_of.tolist(), bodies, strict=True):
            if facts is not None:
                self._add(explanations[row], rules[number], facts)

        resembling: dict[int, tuple[str, list[Atom]]] = {}
        if self._embedded:
            weak = np.array(
                [not why.firings or why.firings[0].rule.confidence < _CONVINCING for why in explanations], bool
            )
            weak_rows = np.flatnonzero(weak & self._embedded.has_vector[links[:, ::2]].all(axis=1))
            found = Resemblance(self._embedded.embedding, self._graph, self._labels).of(links[weak_rows])
            resembling = dict(zip(weak_rows.tolist(), found, strict=True))
        for row, why in enumerate(explanations):
            why.resemblance, peers = resembling.get(row, (None, []))
            why.text = self._word(why)
            named = [fact for firing in why.firings + why.denials for fact in firing.facts] + peers
            why.evidence = list(dict.fromkeys(source for fact in named for source in self._sources(fact)))
        return explanations

    def best_rule_ids(self, links: Ids) -> list[str | None]:
        numbers, rules = self._best_rules(links)[:, 0].tolist(), self._applier.rules
        ids = {number: digest(rule_key(rules[number], self._closure.terms)) for number in set(numbers) - {NO_RULE}}
        return list(map(ids.get, numbers))

    def _best_rules(self, links: Ids) -> Ids:
        """For each link the numbers of TOP rules for it, and of one against it."""
        numbers = np.full((len(links), TOP + 1), NO_RULE)
        rows_of = rows_by_group(links[:, 1], self._graph.known.relation_count)

        def of_relation(relation: int) -> None:
            rows, role = rows_of[relation], self._graph.unique_role(relation)
            entities, answers = links[rows][:, [0, 2] if role == relation else [2, 0]].T
            askers, queries = np.unique(entities, return_inverse=True)
            fired = self._applier.answer(askers, role, 0, np.stack([queries, answers], axis=1), work=WORK_PER_ASKER)
            numbers[rows[np.argsort(queries, kind="stable")], :TOP] = fired.best_rules
            numbers[rows, TOP] = self._applier.against(relation, links[rows, ::2])[1]

        side_by_side(of_relation, np.unique(links[:, 1]).tolist())
        return numbers

    def _add(self, why: Explanation, rule: Rule, facts: list[Atom]) -> None:
        """Rules come best first. One that adds no fact, or goes a longer way round, would only repeat them."""
        named = {fact for firing in why.firings for fact in firing.facts}
        if why.firings and not rule.negative:
            best = why.firings[0]
            minor = (rule.confidence or 0) < max(_WORTH_NAMING * best.rule.confidence, _FAINT) or len(facts) > max(
                len(best.facts), 2
            )
            if minor or len(why.firings) == _RULES_NAMED or named.issuperset(facts):
                return
        cited = self._cite(rule)
        (why.denials if rule.negative else why.firings).append(Firing(self._cited.setdefault(cited.id, cited), facts))

    def _word(self, why: Explanation) -> str:
        def clause(opening: str, firing: Firing) -> str:
            facts = " and ".join(map(self._labels.sentence, firing.facts))
            return f"{opening} {facts or 'of no fact'} (rule “{firing.rule.text}”, {firing.rule.record})."

        sentences = [clause("Also because" if place else "Because", firing) for place, firing in enumerate(why.firings)]
        if why.resemblance:
            opening = "It also rests on" if sentences else "No rule fires, so it rests on"
            sentences.append(f"{opening} the embedding: {why.resemblance}")
        sentences = sentences or ["No rule fires."]
        return " ".join(sentences + [clause("Against it:", firing) for firing in why.denials])


def _cited(terms: Terms, labels: Labels, rule: Rule) -> CitedRule:
    assert rule.head and rule.confidence is not None
    texts = digest(rule_key(rule, terms)), rule_text(rule, labels), construct_query(rule, terms)
    return CitedRule(
        *texts, rule.name, terms.texts[rule.head[1]], rule.negative, round(rule.confidence, 6), rule.counts
    )


def _source_facts(closure: Closure, fact: Atom) -> list[Atom]:
    kinds, (number,) = closure.terms.kinds(), closure.engine.find([fact]).tolist()
    stated = [fact] if 0 <= number < len(closure.stated) else closure.support(number).stated
    return [(s, p, o) for s, p, o in stated if BLANK not in (kinds[s], kinds[o])]
