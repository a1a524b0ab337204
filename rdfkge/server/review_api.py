"""What the review page asks for and sends, as JSON."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from rdfkge.errors import InputError
from rdfkge.live.named_queries import LIVE_EXAMPLE, named_queries
from rdfkge.prediction.results import ACCEPTED, REJECTED, Triple
from rdfkge.reviews.session import ORDERS, Filters, Question, Session, login_name
from rdfkge.server.guard import limited_body
from rdfkge.server.state import State
from rdfkge.server.worker import Failure

_PAGE, _RULES_OFFERED, _FACTS_DRAWN = 20, 100, 8
_WAIT_FOR_TARGET = 2.0


def json_route(answer: Callable[[dict[str, Any]], Any]) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        # A form on another site cannot send this type.
        if request.headers.get("Content-Type", "").partition(";")[0] != "application/json":
            raise Failure(415, "Send application/json.")
        try:
            given = json.loads(await limited_body(request))
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, dict):
            raise Failure(400, "Send a JSON object.")
        return JSONResponse(await run_in_threadpool(answer, given))

    return respond


@dataclass(frozen=True)
class ReviewApi:
    state: State

    def setup(self, _: dict[str, Any]) -> dict[str, Any]:
        session = self.state.snapshot.session
        predicates = Counter((item.triple[1], item.labels[1]) for item in session.predictions)
        uses, texts = Counter(rule for item in session.predictions for rule in item.rules), session.rule_texts
        queries = named_queries(self.state.workdir.job().get("graph_prefix"))
        for best in session.predictions[:1]:
            queries["live predictions"] = LIVE_EXAMPLE.format(*best.triple)
        return {
            "reviewer": login_name(),
            "note": session.findings.note,
            "predicates": [{"iri": iri, "label": label, "count": n} for (iri, label), n in predicates.most_common()],
            "rules": [{"id": rule, "text": texts[rule], "count": n} for rule, n in uses.most_common(_RULES_OFFERED)],
            "queries": queries,
        }

    def queue(self, given: dict[str, Any]) -> dict[str, Any]:
        session, skipping = self.state.snapshot.session, _field(given, "skipping", list, [])
        filters = Filters(
            _field(given, "predicate", str, ""),
            _field(given, "rule", str, ""),
            _field(given, "entity", str, ""),
            _field(given, "lowest", int | float, 0),
            _field(given, "highest", int | float, 1),
        )
        questions, total = session.questions(_PAGE, filters, _field(given, "order", str, ORDERS[0]), map(str, skipping))
        return {
            "questions": [_shown(question, session) for question in questions],
            "matching": total,
            **self._progress(session),
        }

    def decide(self, given: dict[str, Any]) -> dict[str, Any]:
        session = self.state.snapshot.session
        triple = session.triple_of(_field(given, "key", str, ""))
        session.decide([(triple, _field(given, "verdict", str, ""))], _field(given, "reviewer", str, ""))
        return {"sent": self.state.after_decision(_WAIT_FOR_TARGET), **self._progress(session)}

    def _progress(self, session: Session) -> dict[str, Any]:
        standing = session.standing()
        verdicts, decided = (
            Counter(review.verdict for review in standing),
            sum(r.key in session.places for r in standing),
        )
        return {
            "run": self.state.workdir.last_run().name,
            "accepted": verdicts[ACCEPTED],
            "rejected": verdicts[REJECTED],
            "open": len(session.predictions) - decided,
        }


def _field(given: dict[str, Any], name: str, kind: Any, default: Any) -> Any:
    if not isinstance(value := given.get(name, default), kind):
        raise InputError(f"`{name}` has the wrong type")
    return value


def _shown(question: Question, session: Session) -> dict[str, Any]:
    prediction, terms, labels = question.prediction, session.saved.terms, session.saved.labels

    def named(triple: Triple) -> list[dict[str, str]]:
        return [{"term": term, "label": labels[terms.get(term, 0)]} for term in triple]

    return {
        "key": question.key,
        "triple": named(prediction.triple),
        "confidence": question.confidence,
        "published": prediction.confidence,
        "reason": prediction.reason,
        "rules": [{"id": rule, "text": session.rule_texts[rule]} for rule in prediction.rules],
        "evidence": list(map(named, prediction.evidence[:_FACTS_DRAWN])),
    }
