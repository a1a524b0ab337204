from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rdfkge.errors import InputError
from rdfkge.files import write_text
from rdfkge.graph.syntax import parse_iri
from rdfkge.prediction.results import ACCEPTED, REJECTED, UNDONE, Triple
from rdfkge.reviews.accepted import FORMATS, accepted_text
from rdfkge.reviews.exchange import send_reviews
from rdfkge.reviews.session import ORDERS, Filters, Question, Session, key_of
from rdfkge.settings import DEFAULT_WORKDIR, FilePath, group_options, refuse_unknown, require
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.saved_run import SavedRun


@dataclass(frozen=True)
class ImportResult:
    accepted: int
    rejected: int
    unchanged: int
    """Rows that repeat a decision already made."""
    sent: bool
    """Whether the target's `reviews` graph has them too."""


class Reviewing:
    """What the review page does, for programs and spreadsheets. `filters` are the fields of `Filters`."""

    def __init__(self, workdir: FilePath) -> None:
        self._session = Session(Workdir(workdir), *SavedRun.last_in(workdir))

    def questions(self, top: int | None = 20, order: str = ORDERS[0], **filters: Any) -> list[Question]:
        """Undecided predictions; by default those whose answers would teach the most."""
        require(top is None or top >= 1, "top", "at least 1")
        return self._session.questions(top, group_options(filters, Filters)[0], order.lower())[0]

    def decide(self, verdicts: Mapping[Triple, bool | None], reviewer: str | None = None) -> bool:
        """True accepts a triple, False rejects it, and None undoes. Says whether the target has them too."""
        names = {True: ACCEPTED, False: REJECTED, None: UNDONE}
        triples = [tuple(parse_iri(term, "the term") for term in triple) for triple in verdicts]
        self._session.decide(
            [((s, p, o), names[v]) for (s, p, o), v in zip(triples, verdicts.values(), strict=True)], reviewer
        )
        return send_reviews(self._session.workdir)

    def confidences(self) -> dict[Triple, float]:
        """Of the last sync's predictions, in the light of all decisions so far."""
        triples = (item.triple for item in self._session.predictions)
        return dict(zip(triples, self._session.confidences().round(6).tolist(), strict=True))

    def export_sheet(self, output: FilePath, top: int | None = None, order: str = ORDERS[0], **filters: Any) -> int:
        """Write the questions to an .xlsx, .csv or .tsv file, and say how many."""
        from rdfkge.reviews.sheets import write_sheet

        if (path := Path(output).expanduser()).exists() and self._news_in(path)[0]:
            raise InputError(f"{path} holds decisions that have not been imported; import it, or choose another name")
        write_sheet(path, questions := self.questions(top, order, **filters))
        return len(questions)

    def import_sheet(self, sheet: FilePath, reviewer: str | None = None) -> ImportResult:
        """Record all of a sheet's decisions, or none if a row is wrong."""
        news, unchanged = self._news_in(Path(sheet).expanduser())
        self._session.decide(list(news.items()), reviewer)
        verdicts = list(news.values())
        return ImportResult(
            verdicts.count(ACCEPTED), verdicts.count(REJECTED), unchanged, send_reviews(self._session.workdir)
        )

    def accepted(self, output: FilePath | None = None, form: str | None = None, graph: str | None = None) -> str:
        """As ntriples, sparql (an update that inserts into `graph`) or quickstatements; or as `output` is named."""
        suffix = Path(output).suffix.lower()[1:] if output else "nt"
        if not (form := form or next((name for name, suffixes in FORMATS.items() if suffix in suffixes), None)):
            raise InputError(f"cannot tell a format from the name {output}; end it in .nt, .ru or .qs")
        refuse_unknown([form.lower()], FORMATS, "format")
        triples = [review.triple for review in self._session.standing() if review.triple and review.verdict == ACCEPTED]
        text = accepted_text(triples, form.lower(), graph and parse_iri(graph, "--into-graph"))
        if output:
            if str(Path(output).expanduser().resolve()) in self._session.workdir.job()["sources"]:
                raise InputError(f"{output} is one of the sources, and would be replaced by the accepted facts alone")
            write_text(Path(output).expanduser(), text)
        return text

    def _news_in(self, sheet: Path) -> tuple[dict[Triple, str], int]:
        from rdfkge.reviews.sheets import read_decisions

        decisions, known = read_decisions(sheet, self._session), self._session.reviews()
        news = {t: v for t, v in decisions.items() if getattr(known.get(key_of(t)), "verdict", None) != v}
        return news, len(decisions) - len(news)


def review(workdir: FilePath = DEFAULT_WORKDIR) -> Reviewing:
    """Review the predictions of the last sync."""
    return Reviewing(workdir)
