"""A run's source and vocabulary. They open without torch, which takes seconds to import."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from rdfkge.errors import InputError
from rdfkge.graph.finder import Finder
from rdfkge.graph.labels import Labels
from rdfkge.graph.links import Vocabulary
from rdfkge.graph.terms import Terms
from rdfkge.logic.rule import Counts, Rule
from rdfkge.prediction.results import Findings
from rdfkge.prediction.reviewed import REJECTION
from rdfkge.schema.closure import Closure
from rdfkge.settings import FilePath
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.run_folder import load_findings, read_fields


@dataclass(frozen=True)
class SavedRun:
    fields: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @classmethod
    def last_in(cls, workdir: FilePath) -> tuple[Self, Findings]:
        folder = Workdir(workdir).require_run()
        if not (findings := load_findings(folder)):
            raise InputError(f"the run in {folder} is damaged; run `rdfkge sync --relearn`")
        return cls.load(folder), findings

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls(read_fields(folder / "model.json"), load_file(folder / "model.safetensors"))
        except (SafetensorError, FileNotFoundError):
            raise InputError(f"the model in {folder} is damaged; run `rdfkge sync --relearn`") from None

    @cached_property
    def terms(self) -> Terms:
        terms = Terms()
        terms.texts = self.fields["terms"]
        terms.update(zip(terms.texts, range(len(terms.texts)), strict=True))
        return terms

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.terms, self.arrays["triples"])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms, self.arrays["entities"], self.arrays["relations"])

    @property
    def finder(self) -> Finder:
        return Finder(self.terms, self.labels, self.arrays["representative"], self.fields["prefixes"])

    def closure(self, with_reviews: bool = True) -> Closure:
        given = [rule for rule in map(rule_from, self.fields["hard_rules"]) if with_reviews or rule.name != REJECTION]
        triples = self.arrays["triples"][: None if with_reviews else self.fields["own_size"]]
        return Closure(self.terms, triples, merge=self.fields["merge"], given=given)


def rule_from(saved: dict[str, Any]) -> Rule:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    fields = {name: frozen(value) for name, value in saved.items()}
    fields["counts"] = saved["counts"] and Counts(**saved["counts"])
    return Rule(**fields)
