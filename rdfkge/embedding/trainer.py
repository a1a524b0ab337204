"""The training loop: early stopping, a deadline and progress."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from rdfkge.embedding.checkpoint import Checkpoint, Course
from rdfkge.embedding.devices import FullGpu, choose_device, explaining_full_gpu, wait_for
from rdfkge.embedding.embedding import Embedding
from rdfkge.embedding.guidance.background import Background
from rdfkge.embedding.guidance.methods import guidance_for
from rdfkge.embedding.models import load_model
from rdfkge.embedding.recipe import Recipe
from rdfkge.embedding.shares import Shares
from rdfkge.embedding.stepper import Stepper
from rdfkge.embedding.team_stepper import TeamStepper
from rdfkge.evaluation.ranking import Metrics, filtered_ranks
from rdfkge.graph.adjacency import Adjacency
from rdfkge.graph.links import Links
from rdfkge.graph.terms import Ids, Terms
from rdfkge.logic.rule import Rule
from rdfkge.progress import log, progress
from rdfkge.schema.closure import Closure
from rdfkge.schema.guidelines import Guidelines
from rdfkge.settings import Learning
from rdfkge.team import current_team
from rdfkge.threads import workers

MAX_EPOCHS = 500
_USUAL_CHECKS = 20
_SMALLEST_SHARD = 32
_RANKED_LESS_IF_LARGE = 10
_MIN_GAIN = 0.001
_MINING_SHARE = 0.25
"""Of the time, at most, for the rules that guidance needs."""
_NEWEST_WEIGHT = 0.3
_STEADINESS = 4
"""Trained weights are an average over many epochs. Their sums of squares count this often, to keep them as calm."""
_MAX_QUEUED_STEPS = 64
"""On a GPU. The deadline is missed by at most these."""
_Validator = Callable[[Embedding], float]


@dataclass(frozen=True)
class Plan:
    """When to stop, and where to keep the state meanwhile."""

    title: str = "Training"
    validation: Ids | None = None
    """Stop when the MRR on these links stops rising."""
    epochs: int = MAX_EPOCHS
    seconds: float | None = None
    patient_steps: int = 0
    """Wait at least this long for a gain. A small graph's epochs are short."""
    checkpoint: Path | None = None
    start: Embedding | None = None
    """A trained one to go on from. Its rows whose `squares` are 0 start afresh."""


def train(background: Background, learning: Learning, plan: Plan) -> tuple[Embedding, Course]:
    links, team, device = background.links, current_team(), choose_device(learning.device)
    recipe = Recipe.for_links(links, load_model(learning.model), learning.dimension, device)
    recipe = recipe.as_chosen(learning, len(links.vocabulary.entities)).among(team, links)
    # The other ranks need neither the terms nor the closure, which are large.
    numbers_only = replace(links, vocabulary=replace(links.vocabulary, terms=Terms()))
    shared = numbers_only, background.guidelines, background.rejected, learning, plan
    while True:
        try:
            trained = team.on_every_rank(_train_on_rank, *shared, recipe, own=background)[0]
        except FullGpu:
            if team.size > 1 or recipe.shard_size <= _SMALLEST_SHARD:
                raise
            recipe = replace(recipe, shard_size=recipe.shard_size // 2)
            log.info("The GPU's memory is full. Trying again with %d links in a step.", recipe.batch_size)
        else:
            assert trained
            return trained


@explaining_full_gpu()
def _train_on_rank(
    links: Links,
    guidelines: Guidelines,
    rejected: Ids,
    learning: Learning,
    plan: Plan,
    recipe: Recipe,
    own: Background | None = None,
) -> tuple[Embedding, Course] | None:
    """Only the leader has its `own` background, and gets a result."""
    started, team = time.monotonic(), current_team()
    deadline, shares = (
        started + (math.inf if plan.seconds is None else plan.seconds),
        Shares(team, links.vocabulary.sizes[0]),
    )

    def closure() -> Closure:
        assert own
        return own.closure()

    def soft_rules(steps: int, until: float) -> Sequence[Rule]:
        return team.agreed(own.soft_rules(steps, until) if own else ())

    background = Background(own.links if own else links, guidelines, closure, soft_rules, rejected)
    sizes, model = (shares.own_count, links.vocabulary.sizes[1]), load_model(learning.model)
    live = Embedding.untrained(
        model, sizes, recipe.dimension, learning.seed + team.rank, choose_device(learning.device)
    )
    for table in live.tables[1:]:
        shares.copy_the_leaders(table)
    guidance = guidance_for(learning.guidance, background, live, started + (deadline - started) * _MINING_SHARE)
    stepper = (Stepper if team.size == 1 else TeamStepper)(live, links, recipe, guidance, learning.seed)
    if team.size > 1:
        log.info(
            "%s on %d processes: this one holds %s of %s entities.",
            plan.title,
            team.size,
            f"{len(live.entities):,}",
            f"{links.vocabulary.sizes[0]:,}",
        )
    if plan.start:
        _take_over(plan.start, live, stepper.squares, shares)
    best, course = _run(stepper, plan, recipe, shares, _validator(links, plan, recipe, stepper, shares), deadline)
    sums = [table.mean(dim=1).cpu() for table in stepper.squares.tables]
    best, sums[0] = shares.whole(best), shares.whole_table(sums[0])
    if not team.leads:
        return None
    for new, inherited in zip(sums, (plan.start and plan.start.squares) or (), strict=False):
        new.sub_((_STEADINESS - 1) * inherited)
    return replace(stepper.as_scored(best), squares=tuple(sums), dimension=recipe.dimension), course


def _run(
    stepper: Stepper, plan: Plan, recipe: Recipe, shares: Shares, validate: _Validator | None, deadline: float
) -> tuple[Embedding, Course]:
    started, live, team, steps_per_epoch = time.monotonic(), stepper.embedding, shares.team, stepper.batches.per_epoch
    patience = max(recipe.patience, plan.patient_steps // steps_per_epoch) * recipe.epochs_per_check
    # The running average of the epochs' weights is steadier, and better, than the latest weights.
    average = live.clone()
    best = average.clone() if validate else average
    checkpoint = Checkpoint(
        plan.checkpoint, [live, stepper.squares, average, *([best] if validate else [])], recipe, shares
    )
    course = checkpoint.restore()
    usual_epochs = _USUAL_CHECKS * recipe.epochs_per_check
    epochs_before, out_of_time = course.epochs, False

    def epochs_left() -> int:
        return min(plan.epochs, course.last_gain_epoch + patience if validate else plan.epochs) - course.epochs

    # An interrupted rank could not count on the others to save with it.
    on_interrupt = _on_interrupt(partial(checkpoint.save, course)) if team.size == 1 else nullcontext()
    with on_interrupt, workers() as pool, progress(plan.title) as show:
        while epochs_left() > 0 and not out_of_time:
            if course.steps and not course.steps % steps_per_epoch:
                stepper.revise(course.epochs)
            step_started = time.monotonic()
            stepper.step(course.steps, pool)
            course.steps += 1
            course.links_seen += recipe.batch_size
            part_of_epoch = course.steps % steps_per_epoch / steps_per_epoch
            out_of_time, checkpoint_due = team.agreed((time.monotonic() >= deadline, checkpoint.is_due()))
            ends_epoch = not part_of_epoch or out_of_time
            # Before any other work, so that the time of the queued steps is counted as theirs.
            if ends_epoch or checkpoint_due or not course.steps % _MAX_QUEUED_STEPS:
                wait_for(live.entities.device)
            now = time.monotonic()
            course.seconds_in_steps += now - step_started
            if ends_epoch:
                course.epochs += 1
                if out_of_time or not course.epochs % recipe.epochs_per_check or not epochs_left():
                    _check(course, course.epochs / recipe.epochs_per_check, live, average, best, validate)
            if checkpoint_due:
                checkpoint.save(course)
            expected = (
                max(epochs_left(), min(plan.epochs, max(usual_epochs, 1.3 * course.last_gain_epoch)) - course.epochs)
                - part_of_epoch
            )
            pace = (now - started) / max(course.epochs - epochs_before + part_of_epoch, 1e-9)
            quality = f", validation MRR {course.best_mrr:.3f}" if course.best_mrr >= 0 else ""
            show(max(0, min(expected * pace, deadline - now)), f"epoch {course.epochs + 1}{quality}")
    if team.agreed(course.epochs > epochs_before and checkpoint.is_worth_saving(course)):
        checkpoint.save(course)
    return best, course


def _take_over(start: Embedding, live: Embedding, squares: Embedding, shares: Shares) -> None:
    assert start.squares
    for table, own_squares, weights, sums in zip(live.tables, squares.tables, start.tables, start.squares, strict=True):
        rows = shares.own if table is live.entities else slice(None)
        sums = sums[rows].to(table.device)[:, None]
        table.copy_(torch.where(sums > 0, weights[rows].to(table.device), table))
        own_squares.copy_(_STEADINESS * sums)


@contextmanager
def _on_interrupt(save: Callable[[], None]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        save()
        raise


def _validator(links: Links, plan: Plan, recipe: Recipe, stepper: Stepper, shares: Shares) -> _Validator | None:
    if (validation := plan.validation) is None or not len(validation):
        return None
    # Ranking a link scores every entity, so this keeps validation cheaper than the epoch before it.
    each = 500 // (_RANKED_LESS_IF_LARGE if links.is_large and stepper.embedding.entities.is_cpu else 1)
    size = min(recipe.validation_links, max(500, each * len(links.stated) // len(links.vocabulary.entities)))
    sample = np.random.default_rng(0).permutation(validation)[:size]
    known = Adjacency.around(sample, np.concatenate([links.all, validation]), *links.vocabulary.sizes)

    def validate(embedding: Embedding) -> float:
        whole, team = shares.whole(embedding), shares.team
        return team.agreed(
            Metrics.of(filtered_ranks(stepper.as_scored(whole).scorer(), sample, known)).mrr if team.leads else 0
        )

    return validate


def _check(
    course: Course,
    checks: float,
    live: Embedding,
    average: Embedding,
    best: Embedding,
    validate: _Validator | None,
) -> None:
    for mean, newest in zip(average.tables, live.tables, strict=True):
        mean.lerp_(newest, max(_NEWEST_WEIGHT, max(checks, 1) ** -0.5))
    if not validate:
        course.best_epoch = course.epochs
        return
    mrr = validate(average)
    if mrr > course.best_mrr:
        course.best_epoch, course.best_mrr = course.epochs, mrr
        for kept, mean in zip(best.tables, average.tables, strict=True):
            kept.copy_(mean)
    if mrr > course.last_gain_mrr + _MIN_GAIN:
        course.last_gain_epoch, course.last_gain_mrr = course.epochs, mrr
