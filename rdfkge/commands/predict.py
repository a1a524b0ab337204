from dataclasses import dataclass

import numpy as np
import torch

from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.models import load_model
from rdfkge.errors import InputError
from rdfkge.prediction.lookup import find_term
from rdfkge.prediction.results import Findings
from rdfkge.settings import DEFAULT_WORKDIR, FilePath, require
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.run_folder import load_findings, load_saved_model


@dataclass(frozen=True)
class Answer:
    object: str
    """An IRI."""
    label: str
    score: float
    """The embedding's own. It orders the answers, and is no probability."""
    confidence: float | None
    """If the last sync published this triple."""


def predict(subject: str, predicate: str, top: int = 10, workdir: FilePath = DEFAULT_WORKDIR) -> list[Answer]:
    """The best new objects for a subject and predicate, by the model of the last `sync` or `train`.

    Each is an IRI, the end of one, or a label. Objects that are stated or entailed are left out, and so are
    those of a class that the ontology rules out and those that the last sync refused.
    """
    require(top >= 1, "top", "at least 1")
    home = Workdir(workdir)
    folder = home.runs / home.job().get("run", "none")
    if not (saved := load_saved_model(folder)):
        raise InputError(f"there is no model in {home.path}; run `rdfkge sync` or `rdfkge train`, or set --workdir")

    def number(name: str, terms: list[str], labels: list[str], what: str) -> int:
        return find_term(saved.aliases.get(f"<{str(name).strip('<>')}>", str(name)), terms, labels, what)

    entity = number(subject, saved.entities, saved.entity_labels, "subject")
    relation = number(predicate, saved.relations, saved.relation_labels, "predicate")
    embedding = Embedding(load_model(saved.name), *map(torch.from_numpy, (saved.entity_table, saved.role_table)))
    (scores,) = embedding.scorer()(np.array([entity]), np.array([relation]))

    s, _, o = saved.links[saved.links[:, 1] == relation].T
    allowed = ~saved.ruled_out[relation, saved.kind_of_entity]
    allowed[entity] &= (s == o).any()
    allowed[o[s == entity]] = False
    if saved.ruled_out[relation + len(saved.relations), saved.kind_of_entity[entity]]:
        raise InputError(f"the ontology rules out {saved.entities[entity]} as a subject of {saved.relations[relation]}")

    findings, asked = load_findings(folder) or Findings(), (saved.entities[entity], saved.relations[relation])
    published = {item.triple[2]: item.confidence for item in findings.predictions if item.triple[:2] == asked}
    refused = {item.triple[2] for item in findings.refusals if item.triple[:2] == asked}
    answers: list[Answer] = []
    for answer in np.argsort(-scores, kind="stable").tolist():
        term = saved.entities[answer]
        if allowed[answer] and term[0] == "<" and term not in refused:
            score = round(float(scores[answer]), 4)
            answers.append(Answer(term[1:-1], saved.entity_labels[answer], score, published.get(term)))
            if len(answers) == top:
                break
    return answers
