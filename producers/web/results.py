"""Results: a study, a scan or a prediction; events and their articles; two studies compared."""

from itertools import accumulate
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import Field

from nia.contracts.api import JobKind, ScanRow
from nia.contracts.errors import InputError
from nia.contracts.study import Sentiment, Study, Topics
from nia.infra.views.figures import curve_figure
from nia.producers.api import events, jobs, studies
from nia.producers.api.desk import LARGEST, Desk, Number
from nia.producers.api.events import Order, Window
from nia.producers.web.fields import flattened, written
from nia.producers.web.marks import reading
from nia.producers.web.replies import Paged, go, page

_Id = Annotated[int, Field(ge=0, le=LARGEST)]
_UNSET = {
    "topics": Topics().model_dump(mode="json"),
    "sentiment": Sentiment().model_dump(mode="json"),
}
LISTED: tuple[JobKind, ...] = ("study", "scan", "prediction")
router = APIRouter()


@router.get("/studies")
def list_studies(request: Request, desk: Desk, paging: Paged) -> Response:
    return page(request, "studies", studies=jobs.list_jobs(desk, paging, LISTED))


@router.get("/studies/{id}")
def show_result(request: Request, desk: Desk, id: Number) -> Response:
    if (job := studies.of_kind(desk, id, *LISTED)).state != "done":
        return page(request, "unfinished", job=job, study=desk.store.run(id).study)
    return page(request, job.kind, **_shown(desk, id, job.kind))


@router.post("/studies/{id}/again")
def run_again(request: Request, desk: Desk, id: Number) -> Response:
    run = desk.store.run(studies.of_kind(desk, id, *LISTED).id)
    return go(request, f"/studies/{jobs.submit(desk, run.request).id}")


@router.post("/studies/{id}/row")
def study_row(
    request: Request, desk: Desk, id: Number, row: Annotated[ScanRow, Form()]
) -> Response:
    return go(request, f"/studies/{studies.study_scan_row(desk, id, row).id}")


@router.get("/studies/{id}/events")
def list_events(
    request: Request,
    desk: Desk,
    id: Number,
    paging: Paged,
    window: Window = 0,
    order: Order = "size",
    status: Literal["used", "dropped", "pending"] = "used",
    ticker: Annotated[str, Query(max_length=50)] = "",
) -> Response:
    found = events.list_events(desk, id, paging, window, order, status, ticker)
    summary = studies.get_study(desk, id).summary
    return page(
        request, "events", id=id, summary=summary, events=found, window=window, status=status
    )


@router.get("/studies/{id}/events/{number}")
def show_event(
    request: Request, desk: Desk, id: Number, number: Number, window: Window = 0
) -> Response:
    event = events.get_event(desk, id, number, window)
    path = zip(event.abnormal_returns, accumulate(event.abnormal_returns.values()), strict=True)
    curve = [{"day": day, "n": 1, "mcar": car} for day, car in path]
    return page(
        request,
        "event",
        id=id,
        study=desk.store.run(id).study,
        window=window,
        event=event,
        figure=curve_figure(curve, measure="CAR") if curve else "",
        readings=[reading(article, event.ticker) for article in event.articles],
    )


@router.post("/studies/{id}/events/{number}/exclude")
def exclude(request: Request, desk: Desk, id: Number, number: Number) -> Response:
    return go(request, f"/studies/{events.exclude_event(desk, id, number).id}", after=id)


@router.get("/compare")
def compare(
    request: Request, desk: Desk, study: Annotated[list[_Id] | None, Query()] = None
) -> Response:
    if not study or len(study) != 2:
        raise InputError("Tick two finished studies, and then compare them.")
    both = [_shown(desk, id, "study") for id in study]
    first, second = (_settings(shown["study"]) for shown in both)
    curves = [shown["curve"] for shown in both]
    return page(
        request,
        "compare",
        both=both,
        figure=curve_figure(*curves) if all(curves) else "",
        differences=[
            (key, written(first.get(key)), written(second.get(key)))
            for key in first | second
            if first.get(key) != second.get(key)
        ],
    )


def _shown(desk: Desk, id: int, kind: str) -> dict[str, Any]:
    """What the report was rendered from."""
    run, found = studies.finished(desk, id, kind), studies.result(desk, jobs.get_job(desk, id))
    assert found.summary
    own = {"job": found.job, "summary": found.summary, "study": found.summary.parameters}
    return own | dict(desk.store.artefacts.get_json(run.pins["page"]))


def _settings(study: Study) -> dict[str, Any]:
    """With the defaults, also of the sections that it leaves out."""
    sections = study.model_dump(
        mode="json", by_alias=True, exclude={"name", "live", "scan", "predict"}
    )
    return flattened({name: own or _UNSET.get(name, {}) for name, own in sections.items()})
