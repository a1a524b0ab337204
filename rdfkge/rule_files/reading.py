"""Reading rule files, each in the format that its content shows."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from rdfkge.errors import InputError
from rdfkge.graph.labels import Labels
from rdfkge.graph.source import Source
from rdfkge.logic.rule import Rule
from rdfkge.progress import log
from rdfkge.rule_files import amie, anyburl, handwritten, json_rules
from rdfkge.rule_files.handwritten import Written
from rdfkge.rule_files.naming import Naming, UnknownName
from rdfkge.settings import FilePath, Reading
from rdfkge.stores.file_streams import content_suffix, open_text

_LINES_INSPECTED = 200


class GivenRules(NamedTuple):
    hard: Sequence[Rule] = ()
    soft: Sequence[Rule] = ()


def read_given_rules(source: Source, reading: Reading) -> GivenRules:
    """Those of `--rules`. Call it before the terms are reasoned with, since it may add some."""
    if not reading.rules:
        return GivenRules()
    rules = read_rules(reading.rules, source, Labels(source.terms, source.triples), reading)
    return GivenRules(*([rule for rule in rules if (rule.confidence is None) == hard] for hard in (True, False)))


def read_rules(paths: Iterable[FilePath], source: Source, labels: Labels, reading: Reading) -> list[Rule]:
    """The rules in the order of the files. The new terms that hard rules conclude are added to `source.terms`."""
    if not (files := list(map(Path, paths))):
        return []
    naming = Naming(source, labels, reading)
    entries = [entry for path in files for entry in _read_file(path, naming)]
    rules = (handwritten.resolved(entry, naming) if isinstance(entry, Written) else entry for entry in entries)
    return [rule for rule in rules if rule]


def _read_file(path: Path, naming: Naming) -> Sequence[Rule | Written]:
    if content_suffix(path) in ("rq", "sparql"):
        raise InputError(f"{path}: rules are written as SPARQL, but not read from it; give them as .json")
    with open_text(path) as file:
        text = file.read().replace("\r\n", "\n").replace("\r", "\n")
    entries: Sequence[Rule | Written]
    if json_rules.SIGN.match(text):
        read = partial(json_rules.described_rule, terms=naming.source.terms)
        entries = _mined(path, json_rules.descriptions(path, text), read)
    else:
        stripped = enumerate(map(str.strip, text.split("\n")), 1)
        lines = [(number, line) for number, line in stripped if line and not line.startswith("#")]
        opening = [line for _, line in lines[:_LINES_INSPECTED]]
        if any(map(anyburl.SIGN.match, opening)):
            below_titles = dropwhile(lambda numbered: not re.search(r"^\d|[(?]", numbered[1]), lines)
            entries = _mined(path, below_titles, anyburl.line_reader(naming))
        elif any(map(amie.SIGN.match, opening)):
            entries = _mined(path, lines, amie.line_reader(naming))
        else:
            entries = list(handwritten.parse_file(path, lines, naming))
    if not entries:
        log.warning("%s holds no rules.", path)
    return entries


def _mined[T](path: Path, entries: Iterable[tuple[int, T]], read: Callable[[T], Rule | None]) -> list[Rule]:
    """A miner may have seen another version of the graph, so rules about unknown things are passed over."""
    rules, unknown, circular, example = [], 0, 0, ""
    for line, entry in entries:
        try:
            rule = read(entry)
        except UnknownName as error:
            unknown, example = unknown + 1, example or f"{error} on line {line}"
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        else:
            if rule and rule.head in rule.body:
                circular += 1
            elif rule:
                rules.append(rule)
    if unknown and not rules:
        raise InputError(
            f"{path}: every rule names something that is not in the source, such as {example}; "
            "if the names stand for IRIs, give their namespace with --base and --predicate-base"
        )
    if unknown:
        log.warning("%s: skipped %d rules with names that are not in the source, such as %s.", path, unknown, example)
    if circular:
        log.warning("%s: skipped %d rules whose head is in their body.", path, circular)
    return rules
