from contextlib import nullcontext
from typing import Any

from rdfkge.commands.inputs import check_learning, flattened, read
from rdfkge.graph.syntax import graph_names
from rdfkge.memory import kept_within
from rdfkge.pipeline import Job, SyncResult, now, run_job
from rdfkge.progress import Stopwatch
from rdfkge.settings import DEFAULT_WORKDIR, FilePath, Learning, Predicting, Reading, group_options, parse_size
from rdfkge.stores.choose_target import default_target, open_target
from rdfkge.stores.places import Place, Places, as_path, describe, is_url
from rdfkge.workdir.job import Workdir


def sync(
    *sources: Place,
    into: Place = None,
    workdir: FilePath = DEFAULT_WORKDIR,
    update_url: str | None = None,
    store_url: str | None = None,
    assert_predictions: bool = False,
    relearn: bool = False,
    dry_run: bool = False,
    memory: str | int | None = None,
    **options: Any,
) -> SyncResult:
    """Read the sources, reason, learn, and publish entailments and predictions as named graphs.

    After a small change to the source it updates the last model, unless told to `relearn`.
    `options` are the fields of `Reading`, `Learning` and `Predicting` in `rdfkge.settings`.
    Raises InputError for bad input, and StoreError if a store fails.
    """
    reading, learning, predicting = group_options(options, Reading, Learning, Predicting)
    check_learning(learning)
    given, names, started, watch = flattened(sources), graph_names(reading.graph_prefix), now(), Stopwatch()
    job = Job(
        [describe(source) for source in given],
        reading.rules,
        learning,
        predicting,
        Workdir(workdir),
        assert_predictions,
        relearn,
        dry_run,
        parse_size(memory),
    )
    job.workdir.require_job(job.source_names)
    place = default_target(given, job.workdir.store) if into is None else into

    with kept_within(job.memory), Places([place, *given], update_url, store_url) as places:
        source, rules = read(given, reading, places, watch)
        target = open_target(place, given, job.workdir.store, names, places, dry_run)
        with nullcontext() if dry_run else job.workdir.claimed(job.source_names):
            result = run_job(job, source, rules, target, watch, started)
            if not dry_run:
                can_reopen = as_path(place) or is_url(describe(place))
                last_target = describe(place) if can_reopen else None
                embedded = last_target == describe(job.workdir.store)
                job.workdir.finish(
                    result.folder_name,
                    target=last_target,
                    update_url=update_url and describe(update_url),
                    unpublished=False,
                    embedded=embedded,
                    graph_prefix=names.prefix,
                )
    return result
