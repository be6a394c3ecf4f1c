"""Building a study in a form, with its funnel counted as the form changes."""

from contextlib import suppress
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from nia.contracts.errors import InputError
from nia.contracts.requests import FileKind
from nia.contracts.study import MODEL_NAMES, Impact, Study
from nia.infra.schema import runs
from nia.producers.api import collections, jobs, sentiment, studies, uploads
from nia.producers.api.desk import ALL, LARGEST, Desk, Number
from nia.producers.study_file import sections_of
from nia.producers.web.fields import Typed, study_of, values_of
from nia.producers.web.home import DEMO
from nia.producers.web.replies import go, page

INDEXES = ("^GSPC", "INDEX", "SPY", "^SPX", "SPX")
"""Tickers that are offered as the benchmark, where a price file has one."""
router = APIRouter()


async def _typed(request: Request) -> Typed:
    return await request.form() if request.method == "POST" else request.query_params


Form = Annotated[Typed, Depends(_typed)]


@router.get("/studies/new")
def show_form(
    request: Request,
    desk: Desk,
    source: str = "",
    topic: Annotated[list[int] | None, Query()] = None,
    like: Annotated[int | None, Query(ge=0, le=LARGEST)] = None,
) -> Response:
    every = uploads.list_uploads(desk, ALL).items
    files = {kind: [f.name for f in every if f.kind == kind] for kind in get_args(FileKind)}
    sources = {f"collection:{name}": name for name in collections.names(desk)}
    sources |= {f"events:{name}": f"The events in {name}" for name in files["events"]}
    if study := _like(desk, like):
        sections, news = sections_of(study), study.news
        source = f"collection:{news.collection}" if news else f"events:{sections['events']['file']}"
    else:
        source = source if source in sources else next(iter(sources), "")
        sections = _suggested(desk, source, files) | {"topics": {"ids": topic or ()}}
    return page(
        request,
        "study_form",
        like=like,
        source=source,
        sources=sources,
        files=files,
        values=values_of(sections) | {"point_in_time": sections.get("point_in_time")},
        usual=values_of({"impact": Impact().model_dump()}),
        return_models=MODEL_NAMES,
        models=sentiment.list_models(ALL).items + files["other"],
    )


@router.post("/studies")
def start_study(request: Request, desk: Desk, typed: Form) -> Response:
    return go(request, f"/studies/{studies.start_study(desk, _study(desk, typed)).id}")


@router.post("/scans")
def start_scan(request: Request, desk: Desk, typed: Form) -> Response:
    return go(request, f"/studies/{studies.start_scan(desk, _study(desk, typed)).id}")


@router.get("/study.toml")
def download(desk: Desk, typed: Form) -> Response:
    return studies.as_file(_study(desk, typed))


@router.post("/funnels")
def count(request: Request, desk: Desk, typed: Form) -> Response:
    """The count that this one replaces is cancelled, so that typing builds no queue."""
    try:
        job = studies.start_funnel(desk, _study(desk, typed))
    except InputError as error:
        return page(request, "funnel", job=None, error=str(error))
    with suppress(HTTPException):
        if (last := _number(typed, "counting")) not in (None, job.id):
            jobs.cancel_job(desk, studies.of_kind(desk, last, "funnel").id)
    return show_funnel(request, desk, job.id)


@router.get("/funnels/{id}")
def show_funnel(request: Request, desk: Desk, id: Number) -> Response:
    funnel = studies.get_funnel(desk, id)
    return page(request, "funnel", job=funnel.job, error=funnel.job.error, steps=funnel.steps)


def _suggested(desk: Desk, source: str, files: dict[str, list[str]]) -> dict[str, Any]:
    """The collection's own companies and model, and the prices that its last study had."""
    kind, _, name = source.partition(":")
    if kind != "collection":
        return {}
    profile = sections_of(collections.found(desk, name).profile.study)
    sections = {section: profile.get(section, {}) for section in ("entities", "sentiment")}
    if last := jobs.lines(desk, (runs.c.kind == "study") & (runs.c.collection == name), stop=1):
        market = desk.store.run(last[0].id).study.market
        if market.from_yahoo or set(market.prices) <= set(files["prices"]):
            return sections | {"market": market.model_dump(exclude_defaults=True)}
    own = [file for file in files["prices"] if file.startswith("demo/") == (name == DEMO)][:1]
    preview = uploads.get_upload(desk, own[0]).preview if own else None
    index = next((index for index in INDEXES if preview and index in preview.names), "")
    return sections | {"market": {"prices": own, "benchmark": index}}


def _study(desk: Desk, typed: Typed) -> Study:
    return study_of(typed, _like(desk, _number(typed, "like")))


def _like(desk: Desk, id: int | None) -> Study | None:
    return (
        None if id is None else desk.store.run(studies.of_kind(desk, id, "study", "scan").id).study
    )


def _number(typed: Typed, name: str) -> int | None:
    text = str(typed.get(name, ""))
    return int(text) if text.isdecimal() and len(text) < 10 else None
