"""An embedded store with the source and the results of the last run, wherever they were published."""

from pathlib import Path
from typing import TYPE_CHECKING

from rdfkge.graph.syntax import graph_names
from rdfkge.names import DEFAULT_GRAPH_PREFIX
from rdfkge.progress import log
from rdfkge.stores import embedded
from rdfkge.workdir.job import Workdir

if TYPE_CHECKING:
    from rdfkge.stores.target import Target


def local_store(workdir: Workdir) -> Path:
    """The folder of the embedded store if that is the target, or else of a mirror, which is brought up to date."""
    if workdir.job().get("embedded"):
        catch_up(workdir)
        return workdir.store
    from filelock import FileLock

    stamp, stamp_file = repr(workdir.run_stamp()), workdir.path / "mirror-of"
    workdir.run_description()
    with FileLock(workdir.path / "mirror-lock"):
        if not embedded.is_embedded(workdir.mirror) or not stamp_file.is_file() or stamp_file.read_text() != stamp:
            _build(workdir)
            stamp_file.write_text(stamp)
        _copy_reviews(workdir)
    return workdir.mirror


def catch_up(workdir: Workdir) -> None:
    """A kill may have come between saving a decision and adding it to the embedded store."""
    if workdir.reviews.is_file() and workdir.job().get("embedded"):
        from rdfkge.workdir.review_log import ReviewLog

        if ReviewLog(workdir.reviews).all(only_unsent=True):
            from rdfkge.reviews.exchange import send_reviews

            send_reviews(workdir)


def _target(workdir: Workdir) -> "Target":
    from rdfkge.stores.snapshot_targets import EmbeddedTarget

    return EmbeddedTarget(workdir.mirror, graph_names(workdir.job().get("graph_prefix", DEFAULT_GRAPH_PREFIX)))


def _build(workdir: Workdir) -> None:
    from rdfkge.graph.source import Source
    from rdfkge.graph.triples import NO_TRIPLES
    from rdfkge.provenance.descriptions import Run
    from rdfkge.provenance.publication import Reasoned, publication_of
    from rdfkge.workdir.saved_run import SavedRun

    log.info("Making a local copy of the last run in %s.", workdir.mirror)
    (saved, findings), target = SavedRun.last_in(workdir.path), _target(workdir)
    closure = saved.closure(with_reviews=False)
    source = Source(saved.terms, closure.stated, NO_TRIPLES)
    reasoned = Reasoned.of(closure, saved.labels, target.writable_terms(source))
    target.publish(publication_of(Run(**workdir.run_description()), reasoned, findings, asserted=True), source)


def _copy_reviews(workdir: Workdir) -> None:
    if workdir.reviews.is_file():
        from rdfkge.provenance.reviews import reviews_in
        from rdfkge.reviews.exchange import write_reviews
        from rdfkge.workdir.review_log import ReviewLog

        target = _target(workdir)
        there = {(review.key, review.time) for review in reviews_in(target.reviews())}
        write_reviews(target, [r for r in ReviewLog(workdir.reviews).all() if (r.key, r.time) not in there])
