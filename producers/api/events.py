"""A finished study's events, and the articles behind each."""

from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query

from nia.contracts.api import Event, EventDetail, Job, Page
from nia.contracts.errors import InputError
from nia.contracts.results import Dropped
from nia.contracts.study import KnownEvent
from nia.infra.store import Run, Store, records
from nia.producers.api import studies
from nia.producers.api.companies import marked
from nia.producers.api.desk import Desk, Number, Paged
from nia.producers.api.problems import STARTS_JOB, documented

if TYPE_CHECKING:
    import pandas as pd

MOST_ARTICLES = 20
"""Of one event, that are given whole."""
router = APIRouter(prefix="/v1/studies/{id}", tags=["studies"], responses=documented(404, 409))
Window = Annotated[int, Query(ge=0, lt=100, description="Its place in `windows`, from 0.")]
Order = Literal["size", "worst", "best", "date"]


@router.get("/events")
def list_events(
    desk: Desk,
    id: Number,
    page: Paged,
    window: Window = 0,
    order: Order = "size",
    status: Literal["used", "dropped", "pending"] = "used",
    ticker: Annotated[str, Query(max_length=50)] = "",
) -> Page[Event]:
    """Those that a window's mean is of; or the candidates that were dropped, with the reason."""
    events = _events(desk, studies.finished(desk, id), window)
    events = events[(events["status"] == status) & (events["car"].notna() | (status != "used"))]
    if ticker := ticker.strip().upper():
        events = events[events["ticker"] == ticker]
    car = events["car"]
    keys = {"size": -car.abs(), "worst": car, "best": -car, "date": events["published"]}[order]
    ranked = keys.sort_values(kind="stable").index
    return page.of(lambda start, stop: [Event(**e) for e in _rows(events.loc[ranked[start:stop]])])


@router.get("/events/{number}")
def get_event(desk: Desk, id: Number, number: Number, window: Window = 0) -> EventDetail:
    """With its abnormal returns, and its articles as the study read them."""
    run = studies.finished(desk, id)
    events = _events(desk, run, window)
    event, path, articles = _one(events, number), {}, []
    if event["status"] == "used":
        returns = _abnormal(desk.store, run.pins["abnormal"])[int(events["path"][number])]
        path = {d: r for d, r in enumerate(returns.tolist(), run.study.impact.span[0]) if r == r}
    if run.study.news:
        behind = (events["ticker"] == event["ticker"]) & (events["day0"] == events["day0"][number])
        behind &= events["reason"].str.startswith(Dropped.MERGED)
        behind &= not event["reason"].startswith((Dropped.MERGED, Dropped.PRICE_MOVE))
        revisions = events["revision"][[number, *events.index[behind][: MOST_ARTICLES - 1]]]
        articles = marked(desk, revisions.tolist(), run.pins["mentions"], run.pins.get("tones", ""))
    return EventDetail(**event, abnormal_returns=path, articles=articles)


@router.post("/events/{number}/exclude", **STARTS_JOB)
def exclude_event(desk: Desk, id: Number, number: Number) -> Job:
    """A new study: this one, on the same news and files, with the event in `exclude_events`."""
    run = studies.finished(desk, id)
    event, impact = _one(_events(desk, run, 0), number), run.study.impact
    if event["status"] != "used":
        raise HTTPException(409, f"The study does not use this event: {event['reason']}.")
    excluded = (*impact.exclude_events, KnownEvent(ticker=event["ticker"], day0=event["day0"]))
    impact = impact.model_copy(update={"exclude_events": excluded})
    return studies.vary(desk, run, run.study.model_copy(update={"impact": impact}))


def _events(desk: Desk, run: Run, window: int) -> pd.DataFrame:
    if window >= (count := len(run.study.impact.windows)):
        raise InputError(f"window: the study has {count}, numbered from 0.")
    return _measured(desk.store, run.pins["measured"]).rename(columns={f"car {window}": "car"})


def _one(events: pd.DataFrame, number: int) -> dict[str, Any]:
    if number >= len(events):
        raise HTTPException(404, "The study has no such event.")
    return _rows(events.iloc[[number]])[0]


def _rows(events: pd.DataFrame) -> list[dict[str, Any]]:
    shown = events.reset_index(names="number").filter(list(Event.model_fields))
    return [{k: v if v == v else None for k, v in row.items()} for row in records(shown)]


@lru_cache(maxsize=8)
def _measured(store: Store, key: str) -> pd.DataFrame:
    return store.artefacts.get_frame(key)


@lru_cache(maxsize=4)
def _abnormal(store: Store, key: str) -> Any:
    return store.artefacts.get_arrays(key)["abnormal"]
