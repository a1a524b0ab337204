"""Keeping a workdir's reviews and a target's `reviews` graph alike."""

from collections.abc import Sequence

from rdfkge.errors import RdfkgeError, as_store_error
from rdfkge.graph.syntax import graph_names
from rdfkge.names import DEFAULT_GRAPH_PREFIX
from rdfkge.prediction.results import Review
from rdfkge.progress import log
from rdfkge.provenance.reviews import describe_review, review_node, reviews_in
from rdfkge.stores.choose_target import open_target
from rdfkge.stores.places import Places
from rdfkge.stores.target import Target
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.review_log import ReviewLog


def exchange_reviews(workdir: Workdir, target: Target, dry_run: bool = False) -> list[Review]:
    """The decisions that stand. Each side gets those that it lacks, so other workdirs' reviews count too."""
    journal = ReviewLog(workdir.reviews)
    theirs, ours = ({review.key: review for review in side} for side in (reviews_in(target.reviews()), journal.all()))
    incoming = [review for key, review in theirs.items() if key not in ours or review.time > ours[key].time]
    outgoing = [review for key, review in ours.items() if key not in theirs or review.time > theirs[key].time]
    if not dry_run:
        journal.add(incoming, sent=True)
        write_reviews(target, outgoing)
        journal.mark_sent(ours.values())
    return [review for review in (ours | {review.key: review for review in incoming}).values() if review.triple]


def write_reviews(target: Target, reviews: Sequence[Review]) -> None:
    if reviews:
        with as_store_error(f"cannot write to {target.name}"):
            target.write_reviews({review_node(review): describe_review(review) for review in reviews})


def send_reviews(workdir: Workdir) -> bool:
    """To the last sync's target. False if some must wait: they are safe in the workdir, and are sent later."""
    journal, place, job = ReviewLog(workdir.reviews), workdir.last_target(), workdir.job()
    if not (unsent := journal.all(only_unsent=True)) or place is None:
        return not unsent
    names = graph_names(job.get("graph_prefix", DEFAULT_GRAPH_PREFIX))
    try:
        with Places([place], job.get("update_url")) as places:
            write_reviews(open_target(place, [], workdir.store, names, places, dry_run=False), unsent)
    except RdfkgeError as error:
        log.warning("%s. The decisions are saved in %s, and will be sent later.", error, workdir.reviews)
        return False
    journal.mark_sent(unsent)
    return True
