"""A run's rules, embedding and ranker, as `predict`, `explain` and the next `sync` need them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch

from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.models import load_model
from rdfkge.graph.attributes import Attributes
from rdfkge.graph.links import Links
from rdfkge.mining.constant_rules import CONSTANT_RULE, most_confident
from rdfkge.mining.index import RuleGraph
from rdfkge.mining.path_rules import PATH_RULE
from rdfkge.mining.rule_set import RuleSet
from rdfkge.prediction.assessor import Assessor, Shortlist
from rdfkge.prediction.evidence import Embedded, directions_of
from rdfkge.prediction.hiding import Knowledge
from rdfkge.prediction.learning import Learned
from rdfkge.prediction.predictor import Trained
from rdfkge.workdir.saved_assessor import assessor_from, assessor_parts
from rdfkge.workdir.saved_run import SavedRun, rule_from

_MAX_CONSTANT_RULES = 1_000_000
_GUIDELINES = ("implications", "kind_of_entity", "ruled_out")
_RECORD = ("epochs", "held_out", "note", "drift")
_TABLES = {"paths": PATH_RULE, "constants": CONSTANT_RULE}


class SavedModel(SavedRun):
    @classmethod
    def of(cls, name: str, trained: Trained | None, knowledge: Knowledge, recipe: str | None = None) -> "SavedModel":
        """`recipe` stands for the settings with which a later sync may start from it."""
        source, closure, links = knowledge.source, knowledge.closure, knowledge.links
        learned = trained.learned if trained else None
        fields = {"name": name, "terms": source.terms.texts, "prefixes": source.prefixes, "merge": closure.merge}
        fields["own_size"] = knowledge.own_size
        fields |= {"hard_rules": closure.given, "soft_rules": learned.rules.others if learned else []}
        arrays: dict[str, np.ndarray] = {"triples": source.triples, "representative": closure.engine.representative}
        arrays |= {"entities": links.vocabulary.entities, "relations": links.vocabulary.relations}
        if learned:
            arrays |= {"stated": links.stated, "entailed": links.entailed}
            arrays |= {part: getattr(knowledge.guidelines, part) for part in _GUIDELINES}
            arrays |= {f"attribute_{part}": array for part, array in vars(knowledge.graph.attributes).items()}
            arrays["directions"] = directions_of(learned.embedded, knowledge.graph)
            constants = most_confident(learned.rules.constants, _MAX_CONSTANT_RULES)
            for kind, table in zip(_TABLES, (learned.rules.paths, constants), strict=True):
                arrays |= {f"{kind}_{column}": table[column] for column in table.dtype.names or ()}
        if learned and learned.embedded:
            embedding = learned.embedded.embedding
            arrays |= {part: tensor.cpu().numpy() for part, tensor in _tensors(embedding)}
            fields["shared"] = list(embedding.model.shared)
            arrays["has_vector"], fields["dimension"] = learned.embedded.has_vector, embedding.dimension
        if trained:
            fields |= {part: getattr(trained, part) for part in _RECORD}
            arrays["rejected"] = trained.rejected
            fields |= {"recipe": recipe, "fingerprint": source.fingerprint}
            arrays |= {f"{part}_hashes": source.hashes[arrays[part]] for part in ("entities", "relations")}
        if trained and trained.assessor and trained.shortlist:
            more_fields, more_arrays = assessor_parts(trained.assessor, trained.shortlist)
            fields, arrays = fields | more_fields, arrays | more_arrays
        return cls(fields, {part: np.ascontiguousarray(array) for part, array in arrays.items()})

    @classmethod
    def extending(cls, run: SavedRun) -> "SavedModel":
        """It shares what the run has cached."""
        vars(model := cls(run.fields, run.arrays)).update(vars(run))
        return model

    def rules(self) -> RuleSet:
        arrays = self.arrays
        links = Links(self.vocabulary, arrays["stated"], arrays["entailed"])
        columns = {name.removeprefix("attribute_"): arrays[name] for name in arrays if name.startswith("attribute_")}
        tables = []
        for kind, row in _TABLES.items():
            tables.append(np.empty(len(arrays[f"{kind}_head"]), row))
            for column in row.names or ():
                tables[-1][column] = arrays[f"{kind}_{column}"]
        graph = RuleGraph(links, Attributes(**columns), arrays["implications"])
        return RuleSet(graph, tables[0], tables[1], list(map(rule_from, self.fields["soft_rules"])))

    def embedded(self) -> Embedded | None:
        if "entity_table" not in self.arrays:
            return None
        names = self.fields.get("shared", [])
        (entities, roles, *shared), squares = (
            tuple(torch.from_numpy(self.arrays[f"{owner}_{part}"]) for owner in _owners(names))
            for part in ("table", "squares")
        )
        model = load_model(self.fields["name"]).given(dict(zip(names, shared, strict=True)))
        inputs = torch.from_numpy(self.arrays["entity_inputs"]) if "entity_inputs" in self.arrays else None
        embedding = Embedding(
            model, entities, roles, squares=squares, dimension=self.fields["dimension"], inputs=inputs
        )
        return Embedded(embedding, self.arrays["has_vector"])

    def assessor(self) -> tuple[Assessor | None, Shortlist | None]:
        return assessor_from(self.fields, self.arrays) if "trees" in self.fields else (None, None)

    def trained(self) -> Trained:
        assessor, shortlist = self.assessor()
        record: dict[str, Any] = {part: self.fields[part] for part in _RECORD} | {"rejected": self.arrays["rejected"]}
        return Trained(Learned(self.rules(), self.embedded()), assessor=assessor, shortlist=shortlist, **record)


def _owners(shared: Iterable[str]) -> list[str]:
    return ["entity", "role", *(f"shared_{name}" for name in shared)]


def _tensors(embedding: Embedding) -> Iterator[tuple[str, torch.Tensor]]:
    for owner, *parts in zip(_owners(embedding.model.shared), embedding.tables, embedding.squares or (), strict=True):
        yield from zip((f"{owner}_table", f"{owner}_squares"), parts, strict=True)
    if embedding.inputs is not None:
        yield "entity_inputs", embedding.inputs
