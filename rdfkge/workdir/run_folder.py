"""A run as a folder of JSON and safetensors, which appears whole or not at all."""

import json
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from rdfkge.files import replacing, write_text
from rdfkge.prediction.results import Changes, CitedRule, Findings, Prediction, Quality, Suspect
from rdfkge.workdir.changes import Contents
from rdfkge.workdir.job import FORMAT, read_json

if TYPE_CHECKING:
    from rdfkge.workdir.saved_model import SavedModel


def save_run(folder: Path, model: "SavedModel", findings: Findings, contents: Contents | None = None) -> None:
    draft = folder.with_name(f".draft-{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        _write_arrays(draft / "model.safetensors", model.arrays)
        _write_json(draft / "model.json", model.fields)
        _write_json(draft / "findings.json", vars(findings))
        if contents:
            _write_arrays(draft / "contents.safetensors", vars(contents))
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)  # on a full disk, the room is wanted


def load_findings(folder: Path) -> Findings | None:
    if not (folder / "findings.json").is_file():
        return None
    saved = read_fields(folder / "findings.json")
    for key in ("predictions", "refusals", "confirmed"):
        saved[key] = list(map(Prediction.from_json, saved.get(key, ())))
    saved["rules"] = list(map(CitedRule.from_json, saved["rules"]))
    saved["suspects"] = list(map(Suspect.from_json, saved["suspects"]))
    saved["changes"] = saved.get("changes") and Changes(**saved["changes"])
    saved["quality"] = saved.get("quality") and Quality(**saved["quality"])
    return Findings(**saved)


def load_contents(folder: Path) -> Contents | None:
    try:
        return Contents(**load_file(folder / "contents.safetensors"))
    except (SafetensorError, FileNotFoundError):
        return None


def read_fields(path: Path) -> dict[str, Any]:
    return {name: value for name, value in read_json(path).items() if name != "format"}


def _write_json(path: Path, fields: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT} | fields, default=vars))


def _write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with replacing(path, SafetensorError) as draft:
        save_file(arrays, draft)
