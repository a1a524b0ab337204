"""A run as a folder of JSON and safetensors, which appears whole or not at all."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from rdfkge.errors import InputError
from rdfkge.files import replacing, write_text
from rdfkge.graph.terms import Floats, Ids
from rdfkge.prediction.results import Findings, Prediction
from rdfkge.workdir.job import FORMAT, read_json

if TYPE_CHECKING:
    from rdfkge.embedding.embedding import Embedding
    from rdfkge.graph.labels import Labels
    from rdfkge.prediction.hiding import Knowledge


@dataclass(frozen=True)
class SavedModel:
    """All that `predict` needs. Row i of a table is for term i of its list."""

    name: str
    entities: list[str]
    relations: list[str]
    entity_labels: list[str]
    relation_labels: list[str]
    aliases: dict[str, str]
    """The representatives of the other members of `sameAs` groups."""
    entity_table: Floats
    role_table: Floats
    links: Ids
    """Stated and entailed."""
    kind_of_entity: Ids
    ruled_out: np.ndarray

    @classmethod
    def of(cls, name: str, embedding: "Embedding", knowledge: "Knowledge", labels: "Labels") -> "SavedModel":
        texts, guidelines = knowledge.source.terms.texts, knowledge.guidelines
        entities, relations = knowledge.vocabulary.entities.tolist(), knowledge.vocabulary.relations.tolist()
        groups = knowledge.closure.equality.groups
        return cls(
            name,
            [texts[term] for term in entities],
            [texts[term] for term in relations],
            [labels[term] for term in entities],
            [labels[term] for term in relations],
            {texts[member]: texts[first] for first, members in groups.items() for member in members[1:]},
            embedding.entities.cpu().numpy(),
            embedding.roles.cpu().numpy(),
            knowledge.links.all,
            guidelines.kind_of_entity,
            guidelines.ruled_out,
        )


def save_run(folder: Path, model: SavedModel | None, findings: Findings) -> None:
    draft = folder.with_name(f".draft-{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    if model:
        arrays = {name: np.ascontiguousarray(v) for name, v in vars(model).items() if isinstance(v, np.ndarray)}
        with replacing(draft / "model.safetensors") as path:
            save_file(arrays, path)
        _write_json(draft / "model.json", {name: v for name, v in vars(model).items() if name not in arrays})
    _write_json(draft / "findings.json", vars(findings))
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)


def load_findings(folder: Path) -> Findings | None:
    if not (folder / "findings.json").is_file():
        return None
    saved = _read_fields(folder / "findings.json")
    for key in ("predictions", "refusals"):
        saved[key] = list(map(Prediction.from_json, saved[key]))
    return Findings(**saved)


def load_saved_model(folder: Path) -> SavedModel | None:
    if not (folder / "model.json").is_file():
        return None
    try:
        arrays: dict[str, Any] = load_file(folder / "model.safetensors")
        return SavedModel(**_read_fields(folder / "model.json"), **arrays)
    except SafetensorError:
        raise InputError(f"the model in {folder} is damaged; run `rdfkge train` again") from None


def _write_json(path: Path, fields: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT} | fields, default=vars))


def _read_fields(path: Path) -> dict[str, Any]:
    return {name: value for name, value in read_json(path).items() if name != "format"}
