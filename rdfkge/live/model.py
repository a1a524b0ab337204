"""A saved run as something to ask: the probability of any triple, the best answers, similar entities and reasons."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from rdfkge.evaluation.ranking import Scorer
from rdfkge.graph.adjacency import as_links as links_of_edges
from rdfkge.graph.terms import Floats, Ids, Mask
from rdfkge.graph.triples import distinct, from_columns, positions
from rdfkge.logic.proofs import support
from rdfkge.mining.firing import NO_RULE, noisy_or
from rdfkge.prediction.assessor import WORTH_LISTING, Assessor, Shortlist
from rdfkge.prediction.evidence import Embedded, Evidence
from rdfkge.prediction.explanations import Explainer
from rdfkge.prediction.long_shots import Describer
from rdfkge.prediction.results import ACCEPTED, Findings, Review, Triple
from rdfkge.prediction.reviewed import as_links, numbered
from rdfkge.prediction.veto import Refusal, Veto
from rdfkge.rule_files.wording import rule_text
from rdfkge.schema.closure import Closure
from rdfkge.workdir.saved_model import SavedModel

_MORE_CANDIDATES = 20
"""Beyond those wanted, from the rules and from the embedding each."""
_UNTESTED_TRUST = 0.1
"""In an embedding of too few facts to hold any out."""


@dataclass(frozen=True)
class Answer:
    term: int
    probability: float | None
    score: float
    """The noisy-or of the rules and the embedding, which orders answers that have no probability."""
    rule: int


class LiveModel:
    """Terms are N-Triples text. One thread may use it at a time."""

    def __init__(
        self, saved: SavedModel, findings: Findings, only_relation: int | None = None, closure: Closure | None = None
    ) -> None:
        """`only_relation` makes it quicker to build, for questions about that one alone."""
        self.saved, self.findings, self._only_relation = saved, findings, only_relation
        self._terms, self._representative = saved.terms, saved.arrays["representative"]
        self._closure = closure or saved.closure()
        self._published = {item.triple: item for item in findings.predictions}
        self._reviews: dict[Triple | None, Review] = {}
        self._by_key: Mapping[str, Review] = {}

    def take_reviews(self, reviews: Mapping[str, Review]) -> None:
        if reviews is not self._by_key:
            self._by_key, self._reviews = reviews, {own.triple: own for own in reviews.values() if own.triple}

    def warm_up(self) -> None:
        """Loads all that is otherwise loaded on first use."""
        for s, p, o in self.saved.vocabulary.decode(
            self.saved.arrays.get("stated", np.empty((0, 3), int))[:1]
        ).tolist():
            texts = self._terms.texts
            self.top(texts[s], texts[p], False, 1)
            self.explanations([(texts[o], texts[p], texts[s])])

    def probabilities(self, triples: Sequence[Triple]) -> list[float | None]:
        """None where the run cannot say: of an unknown term or a literal, or if it could not be calibrated."""
        ids = numbered(self._terms, triples)
        known = np.flatnonzero(self._are_known(ids))
        values = np.full(len(ids), np.nan)
        values[known] = self._of_known_terms(ids[known])
        return [
            float(self._reviews[triple].verdict == ACCEPTED)
            if triple in self._reviews and value != 1
            else None
            if np.isnan(value)
            else value
            for triple, value in zip(triples, values.tolist(), strict=True)
        ]

    def similarities(self, pairs: Sequence[tuple[str, str]]) -> list[float | None]:
        left, right = (np.array([self._entity(pair[end]) for pair in pairs], int) for end in (0, 1))
        usable = np.minimum(left, right) >= 0
        cosines = np.zeros(len(pairs))
        if usable.any():
            directions = self.saved.arrays["directions"]
            cosines = np.einsum("ij,ij->i", directions[left], directions[right]).clip(-1, 1).astype(float).round(6)
        return [value if is_usable else None for value, is_usable in zip(cosines.tolist(), usable, strict=True)]

    def most_similar(self, term: str, count: int) -> list[tuple[str, float | None]]:
        if (entity := self._entity(term)) < 0:
            return []
        directions, others = self.saved.arrays["directions"], np.flatnonzero(self.evidence.graph.is_named)
        others = others[others != entity]
        best = others[_highest((directions @ directions[entity])[others], count)]
        names = [self._terms.texts[term] for term in self.saved.vocabulary.entities[best].tolist()]
        return list(zip(names, self.similarities([(term, name) for name in names]), strict=True))

    def top(self, term: str, predicate: str, backwards: bool, count: int) -> list[tuple[str, float | None]]:
        return [(self._terms.texts[a.term], a.probability) for a in self.answers(term, predicate, backwards, count)]

    def answers(self, term: str, predicate: str, backwards: bool, count: int) -> list[Answer]:
        """The likeliest values that are not known, not reviewed, and not ruled out."""
        vocabulary, texts = self.saved.vocabulary, self._terms.texts
        ((entity, relation, _),) = self._links(numbered(self._terms, [(term, predicate, term)])).tolist()
        if min(entity, relation) < 0 or "stated" not in self.saved.arrays:
            return []
        role = relation + backwards * len(vocabulary.relations)
        answers, scores, rules = self._candidates(entity, role, count + _MORE_CANDIDATES)
        terms = vocabulary.entities[answers].tolist()
        triples = [(texts[t], predicate, term) if backwards else (term, predicate, texts[t]) for t in terms]
        found = zip(terms, self.probabilities(triples), scores.tolist(), rules.tolist(), triples, strict=True)
        kept = [
            Answer(t, p, score, rule) for t, p, score, rule, triple in found if p != 0 and triple not in self._reviews
        ]
        return sorted(kept, key=lambda answer: (-(answer.probability or 0), -answer.score))[:count]

    def rule_text(self, number: int) -> str | None:
        return None if number == NO_RULE else rule_text(self.evidence.applier.rules[number], self.saved.labels)

    def explanations(self, triples: Sequence[Triple]) -> list[str | None]:
        ids = numbered(self._terms, triples)
        texts = [
            self._settled(triple, row) if is_known else None
            for triple, row, is_known in zip(triples, ids, self._are_known(ids), strict=True)
        ]
        links = self._links(ids)
        rows = [row for row, text in enumerate(texts) if text is None and links[row].min() >= 0]
        if rows and "stated" in self.saved.arrays:
            wanted = distinct(links[rows])
            explainer = Explainer(self.evidence.applier, self.embedded, self._closure, self.saved.labels)
            reasons = explainer.explain(wanted)
            for row, place in zip(rows, positions(links[rows], wanted).tolist(), strict=True):
                texts[row] = reasons[place].text
        return texts

    @cached_property
    def _readings(self) -> list[Closure]:
        """None are needed where nothing can be contradicted."""
        closure = self._closure
        forbids = any(not rule.head or rule.head[1] == closure.same_as for rule in closure.rules)
        return closure.readings() if forbids else []

    @cached_property
    def embedded(self) -> Embedded | None:
        return self.saved.embedded()

    @cached_property
    def evidence(self) -> Evidence:
        rules = self.saved.rules()
        return Evidence(rules if self._only_relation is None else rules.about(self._only_relation))

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self.evidence, self.embedded)

    @cached_property
    def _scorer(self) -> Scorer:
        assert self.embedded
        return self.embedded.embedding.scorer()

    @cached_property
    def _calibrated(self) -> tuple[Assessor | None, Shortlist | None]:
        return self.saved.assessor()

    @cached_property
    def _listed(self) -> dict[tuple[int, int], dict[int, float]]:
        """By entity and role: the shortlist's answers, with their confidence."""
        listed: dict[tuple[int, int], dict[int, float]] = {}
        _, shortlist = self._calibrated
        if shortlist:
            rows, count = shortlist.assessed.confidence >= WORTH_LISTING, len(self.saved.vocabulary.relations)
            for (s, p, o), value in zip(
                shortlist.assessed.links[rows].tolist(), shortlist.confidence[rows].round(6).tolist(), strict=True
            ):
                listed.setdefault((s, p), {})[o] = listed.setdefault((o, p + count), {})[s] = value
        return listed

    def _are_known(self, ids: Ids) -> Mask:
        return (ids.min(axis=1, initial=0) >= 0) & (ids.max(axis=1, initial=0) < len(self._representative))

    def _links(self, ids: Ids) -> Ids:
        return as_links(ids, self.saved.vocabulary, self._representative)

    def _entity(self, term: str) -> int:
        if not 0 <= (number := self._terms.get(term, -1)) < len(self._representative):
            return -1
        return (
            self.saved.vocabulary.entity_number(self._representative[number])
            if "directions" in self.saved.arrays
            else -1
        )

    def _of_known_terms(self, ids: Ids) -> Floats:
        values, links = np.full(len(ids), np.nan), self._links(ids)
        values[self._closure.holds(ids)] = 1
        rows = np.flatnonzero(np.isnan(values) & (links.min(axis=1, initial=0) >= 0))
        for row, triple in zip(rows.tolist(), self._as_published(ids[rows]), strict=True):
            values[row] = self._published[triple].confidence if triple in self._published else np.nan
        rows = rows[np.isnan(values[rows])]
        values[rows[[bool(refusal) for refusal in self._refusals(ids[rows])]]] = 0
        rows = rows[np.isnan(values[rows])]
        if len(rows) and self._calibrated[0]:
            values[rows] = self._of_open_links(links[rows])
        return values

    def _as_published(self, ids: Ids) -> Iterator[Triple]:
        for s, p, o in self._representative[ids].tolist():
            yield self._terms.spelled(self._closure.wikibase.as_stated((s, p, o)))

    def _of_open_links(self, links: Ids) -> Floats:
        (assessor, _), graph, count = self._calibrated, self.evidence.graph, len(self.saved.vocabulary.relations)
        assert assessor
        # An inverse or an equivalent is asked about under the name that the source uses.
        spelled = links_of_edges(from_columns(links[:, 0], graph.spelling[links[:, 1]], links[:, 2]), count)
        values = np.array([self._listed.get((s, p), {}).get(o, np.nan) for s, p, o in links.tolist()])
        values = np.fmax(values, [self._listed.get((s, p), {}).get(o, np.nan) for s, p, o in spelled.tolist()])
        for relation in np.unique(spelled[np.isnan(values), 1]).tolist():
            rows = np.flatnonzero(np.isnan(values) & (spelled[:, 1] == relation))
            own = distinct(spelled[rows])
            log_odds = assessor.long_shots.log_odds(self._describer.describe(relation, own))
            confidence = assessor.calibration.of_odds(log_odds, np.full(len(own), assessor.relation_codes[relation]))
            # Had it seemed this likely to the ranker, which sees more, it would be on the shortlist.
            rounded = np.array([float(f"{value:.3g}") for value in confidence.clip(1e-9, WORTH_LISTING).tolist()])
            values[rows] = rounded[positions(spelled[rows], own)]
        return values

    def _refusals(self, ids: Ids) -> Iterator[Refusal | None]:
        """Each triple is judged alone."""
        for s, p, o in ids.tolist():
            if not self._readings:
                yield None
                continue
            with closing(Veto(self._readings, self.saved.labels)) as veto:
                (refusal,) = veto.judge([(s, p, o)])
            yield refusal

    def _candidates(self, entity: int, role: int, count: int) -> tuple[Ids, Floats, Ids]:
        """With their scores and best rules."""
        applier, graph, embedded = self.evidence.applier, self.evidence.graph, self.embedded
        ruled_out, kinds = self.saved.arrays["ruled_out"], self.saved.arrays["kind_of_entity"]
        query = np.array([entity]), np.array([role])
        allowed = graph.is_named & ~ruled_out[role, kinds] & ~ruled_out[graph.known.opposite(role), kinds[entity]]
        allowed[entity] &= graph.known.has_loops[role]
        allowed[graph.known.answers(*query)[1]] = False

        listed = self._listed.get((entity, role), {})
        given, shares = np.array(sorted(listed, key=listed.__getitem__)[-count:], int), np.zeros(len(allowed))
        if embedded and embedded.has_vector[entity] and len(scored := np.flatnonzero(allowed & embedded.has_vector)):
            shares[scored] = softmax(self._scorer(*query)[0, scored].astype(float))
            given = np.union1d(given, scored[_highest(shares[scored], count)])
        fired = applier.answer(*query, count, np.stack([np.zeros_like(given), given], axis=1), allowed)
        answers, trust = fired.pairs[:, 1], self.findings.held_out["mrr"] if self.findings.held_out else _UNTESTED_TRUST
        scores = 1 - (1 - noisy_or(fired.columns)) * (1 - trust * shares[answers])
        if not self._calibrated[0] or applier.has_stated_denials:
            scores *= 1 - applier.against(role, np.stack([np.full(len(answers), entity), answers], axis=1))[0]
        return answers, scores, fired.best_rules[:, 0]

    def _settled(self, triple: Triple, ids: Ids) -> str | None:
        """The reason, unless it is for the rules and the embedding to give."""
        closure, (s, p, o) = self._closure, ids.tolist()
        if review := self._reviews.get(triple):
            return review.summary
        if 0 <= closure.engine.find([(s, p, o)])[0] < len(closure.stated):
            return "The source states it."
        if steps := closure.proof_of((s, closure.wikibase.aliases.get(p, p), o)):
            return f"It follows from the source by {', '.join(support(steps.values()).rules or ['owl:sameAs'])}."
        if published := self._published.get(next(self._as_published(ids[None]))):
            return published.reason
        refusal = next(self._refusals(ids[None])) if self._links(ids[None]).min() >= 0 else None
        return refusal.reason if refusal else None


def _highest(values: Floats, count: int) -> Ids:
    """Their places, the highest first."""
    places = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    return places[np.argsort(-values[places], kind="stable")]
