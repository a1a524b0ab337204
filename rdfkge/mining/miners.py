"""Running the chosen miners, and counting the user's own rules beside theirs."""

import math
import time
from collections.abc import Sequence

from rdfkge.graph.terms import Ids
from rdfkge.logic.rule import Rule
from rdfkge.mining.amie import mine_amie
from rdfkge.mining.constant_rules import mine_constant_rules
from rdfkge.mining.given_rules import recounted
from rdfkge.mining.index import RuleGraph
from rdfkge.mining.path_rules import mine_path_rules
from rdfkge.mining.rlvlr import mine_rlvlr
from rdfkge.mining.rudik import mine_rudik
from rdfkge.mining.rule_set import RuleSet
from rdfkge.settings import Thresholds

_WORK_PER_EDGE, _MIN_WORK = 2000, 30_000_000
_SHARE_FOR_NEW_PATHS = 0.2
_FOR_PREDICTION = Thresholds(min_confidence=0.005, min_head_coverage=0)
"""A weak rule is still evidence, and these miners give few."""


def mine(
    graph: RuleGraph,
    miners: Sequence[str],
    given: Sequence[Rule] = (),
    seed: int = 0,
    seconds: float = math.inf,
    use_all_time: bool = False,
    thresholds: Thresholds | None = None,
    known_paths: Ids | None = None,
    room: float = 1,
) -> RuleSet:
    """`given` are soft rules that the graph can compile. Unless it is to `use_all_time`, a seed gives one result."""
    deadline, others = time.monotonic() + seconds, recounted(graph, given)
    if "rudik" in miners:
        covering = mine_rudik(graph, None if graph.type_relation is None else graph.spectrum.vectors, deadline, seed)
        others += [rule for rule in covering if "anyburl" not in miners or not _is_plain_path(rule)]
    if "amie" in miners:
        others += mine_amie(graph, thresholds or Thresholds(), deadline)
    if "rlvlr" in miners:
        others += mine_rlvlr(graph, thresholds or _FOR_PREDICTION, deadline, seed)
    if "drum" in miners:
        from rdfkge.mining.drum import mine_drum  # it alone needs torch

        others += mine_drum(
            graph, (thresholds or _FOR_PREDICTION).min_confidence, (deadline - time.monotonic()) / 2, seed
        )
    if "anyburl" not in miners:
        return RuleSet(graph, others=others)
    constants = mine_constant_rules(graph, room)
    work = math.inf if use_all_time else max(_MIN_WORK, _WORK_PER_EDGE * len(graph.known.others))
    work *= 1 if known_paths is None else _SHARE_FOR_NEW_PATHS
    paths = mine_path_rules(graph, work, max(seconds / 4, deadline - time.monotonic()), seed, known_paths)
    return RuleSet(graph, paths, constants, others)


def _is_plain_path(rule: Rule) -> bool:
    return not (rule.negative or rule.less) and all(s < 0 and o < 0 for s, _, o in rule.body)
