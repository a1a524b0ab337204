from dataclasses import dataclass

import numpy as np

from rdfkge.errors import InputError
from rdfkge.live.model import LiveModel
from rdfkge.settings import DEFAULT_WORKDIR, FilePath, require
from rdfkge.threads import workers
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.review_log import ReviewLog
from rdfkge.workdir.saved_model import SavedModel


@dataclass(frozen=True)
class Answer:
    object: str
    """An IRI."""
    label: str
    score: float
    """From 0 to 1, of the rules and the embedding together. It is no calibrated probability."""
    confidence: float | None
    """The probability that it is true. None after `train`, or where `sync` had too little data to calibrate on."""
    rule: str | None
    """The best one that gives it."""


def predict(subject: str, predicate: str, top: int = 10, workdir: FilePath = DEFAULT_WORKDIR) -> list[Answer]:
    """The best new objects for a subject and predicate, by the last `sync` or `train`.

    Each is an IRI, a prefixed name, the end of an IRI, or a label. Objects that are stated, entailed or reviewed are
    left out, and so are those that would contradict the ontology.
    """
    require(top >= 1, "top", "at least 1")
    saved, findings = SavedModel.last_in(workdir)
    vocabulary, texts = saved.vocabulary, saved.terms.texts
    s, p = (
        saved.finder.find(subject, vocabulary.entities, "subject"),
        saved.finder.find(predicate, vocabulary.relations, "predicate"),
    )
    entity, relation, _ = vocabulary.encode(saved.arrays["representative"][np.array([[s, p, s]])])[0].tolist()
    if saved.arrays["ruled_out"][relation + len(vocabulary.relations), saved.arrays["kind_of_entity"][entity]]:
        raise InputError(f"the ontology rules out {texts[s]} as a subject of {texts[p]}")
    model = LiveModel(saved, findings, relation)
    model.take_reviews(ReviewLog(Workdir(workdir).reviews).by_key())
    with workers():
        answers = model.answers(texts[s], texts[p], False, top)
    return [
        Answer(texts[a.term][1:-1], saved.labels[a.term], round(a.score, 4), a.probability, model.rule_text(a.rule))
        for a in answers
    ]
