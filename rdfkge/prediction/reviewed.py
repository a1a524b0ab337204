"""What people's decisions do to a run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rdfkge.graph.links import Vocabulary
from rdfkge.graph.terms import Floats, Ids, Mask, Numbering, Terms
from rdfkge.graph.triples import among, distinct
from rdfkge.logic.rule import Rule
from rdfkge.prediction.feedback import Feedback, Items
from rdfkge.prediction.results import ACCEPTED, REJECTED, CitedRule, Prediction, Review, Triple

REJECTION = "a rejection in review"


def numbered(terms: Terms, triples: Sequence[Triple]) -> Ids:
    """With -1 for an unknown term."""
    return np.array([terms.get(term, -1) for triple in triples for term in triple], np.int32).reshape(-1, 3)


def as_links(triples: Ids, vocabulary: Vocabulary, representative: Ids) -> Ids:
    """With -1 for what is not in the vocabulary."""
    known = (triples >= 0) & (triples < len(representative))
    return np.where(known, vocabulary.encode(representative[triples * known]), -1)


def decided(terms: Terms, reviews: Sequence[Review], verdict: str) -> Ids:
    """The triples with this verdict whose terms the source still has."""
    triples = numbered(terms, [review.triple for review in reviews if review.verdict == verdict and review.triple])
    return distinct(triples[triples.min(axis=1, initial=0) >= 0])


def with_accepted(triples: Ids, accepted: Ids) -> Ids:
    return np.concatenate([triples, accepted[~among(accepted, triples)]])


def forbidding(rejected: Ids) -> list[Rule]:
    """As constraints they also refuse whatever would entail them."""
    return [Rule(REJECTION, ((s, p, o),), None) for s, p, o in rejected.tolist()]


class Answers:
    """The reviews that can teach something about the predictions of a run."""

    def __init__(
        self, reviews: Sequence[Review], vocabulary: Vocabulary, representative: Ids, directions: Floats
    ) -> None:
        self._rules = Numbering()
        usable = [r for r in sorted(reviews, key=lambda r: r.time) if r.triple and r.confidence is not None]
        links = as_links(numbered(vocabulary.terms, [r.triple for r in usable if r.triple]), vocabulary, representative)
        known: Mask = links.min(axis=1, initial=0) >= 0
        self.reviews = [review for review, is_known in zip(usable, known.tolist(), strict=True) if is_known]
        answered = self.items(
            np.array([r.confidence for r in self.reviews]), links[known], [r.rule for r in self.reviews]
        )
        self.feedback = Feedback(answered, np.array([r.verdict == ACCEPTED for r in self.reviews]), directions)

    def items(self, confidence: Floats, links: Ids, rules: Sequence[str | None]) -> Items:
        return Items(confidence, links, np.array([self._rules[rule] if rule else -1 for rule in rules], int))


def with_verdicts(
    rules: Sequence[CitedRule],
    predictions: Sequence[Prediction],
    confidence: Sequence[float],
    reviews: Sequence[Review],
) -> list[CitedRule]:
    """A reviewed rule's confidence becomes the expected share of its predictions that is true, as in Colt."""
    truths, verdicts = defaultdict(list), defaultdict(list)
    for review in reviews:
        if review.rule and review.triple:
            verdicts[review.rule].append(review.verdict)
            truths[review.rule].append(float(review.verdict == ACCEPTED))
    answered = {review.triple for review in reviews}
    for prediction, value in zip(predictions, confidence, strict=True):
        for rule in prediction.rules[: prediction.triple not in answered]:
            truths[rule].append(value)
    return [
        replace(rule, reviewed=(own.count(ACCEPTED), own.count(REJECTED), round(float(np.mean(truths[rule.id])), 6)))
        if (own := verdicts.get(rule.id))
        else rule
        for rule in rules
    ]
