"""Building a study in a form, with its funnel counted as the form changes."""

from contextlib import suppress
from typing import Annotated, Any, get_args

from fastapi import APIRouter, HTTPException, Query, Request, Response

from nia.contracts.errors import InputError
from nia.contracts.requests import FileKind
from nia.contracts.study import MODEL_NAMES, Events, Impact, Predict, Study
from nia.infra.schema import runs
from nia.producers.api import collections, exposure, jobs, predictions, sentiment, studies, uploads
from nia.producers.api.desk import ALL, LARGEST, Desk, Number
from nia.producers.curating import described
from nia.producers.study_file import sections_of
from nia.producers.web.fields import Posted, Typed, carried, flattened, study_of, values_of, written
from nia.producers.web.replies import go, page

INDEXES = ("^GSPC", "INDEX", "SPY", "^SPX", "SPX")
"""Tickers that are offered as the benchmark, where a price file has one."""
REMEMBERED = ("market.", "entities.companies")
router = APIRouter()


@router.get("/studies/new")
def show_form(
    request: Request,
    desk: Desk,
    source: str = "",
    use: str = "",
    topic: Annotated[list[int] | None, Query()] = None,
    like: Annotated[int | None, Query(ge=0, le=LARGEST)] = None,
) -> Response:
    """`use` is an upload to start with, and `like` a study."""
    every = uploads.list_uploads(desk, ALL).items
    files = {kind: [f.name for f in every if f.kind == kind] for kind in get_args(FileKind)}
    sources = {f"collection:{name}": name for name in collections.names(desk)}
    sources |= {f"events:{name}": f"The events in {name}" for name in files["events"]}
    if settings := _like(desk, like):
        listed = settings.get("events.file")
        source = (
            f"events:{listed}" if listed else f"collection:{settings.get('news.collection', '')}"
        )
    else:
        source = next((s for s in (f"events:{use}", source, *sources) if s in sources), "")
        settings = _suggested(desk, source, files, use) | {"topics.ids": topic or ()}
    usual = {"impact": Impact().model_dump(), "predict": Predict().model_dump(exclude_none=True)}
    return page(
        request,
        "study_form",
        like=like,
        source=source,
        sources=sources,
        files=files,
        values=values_of(settings),
        carried={key: written(value) for key, value in carried(settings).items()} if like else {},
        usual=values_of(flattened(usual)),
        return_models=MODEL_NAMES,
        models=sentiment.list_models(ALL).items + files["other"],
        dictionaries=exposure.list_dictionaries(desk, ALL).items,
    )


@router.post("/studies")
def start_study(request: Request, desk: Desk, typed: Posted) -> Response:
    return go(request, f"/studies/{studies.start_study(desk, _study(desk, typed)).id}")


@router.post("/scans")
def start_scan(request: Request, desk: Desk, typed: Posted) -> Response:
    return go(request, f"/studies/{studies.start_scan(desk, _study(desk, typed)).id}")


@router.post("/predictions")
def start_prediction(request: Request, desk: Desk, typed: Posted) -> Response:
    return go(request, f"/studies/{predictions.start_prediction(desk, _study(desk, typed)).id}")


@router.get("/study.toml")
def download(desk: Desk, typed: Posted) -> Response:
    return studies.as_file(_study(desk, typed))


@router.post("/funnels")
def count(request: Request, desk: Desk, typed: Posted) -> Response:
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
    run, labels = desk.store.run(id), {}
    ids, model = (
        run.study.topics and run.study.topics.ids,
        run.request.snapshot and run.request.snapshot.model,
    )
    if ids and model:
        labels = {t: row["label"] for t, row in described(desk.store, model).items() if t in ids}
    return page(
        request, "funnel", job=funnel.job, error=funnel.job.error, steps=funnel.steps, labels=labels
    )


def _suggested(desk: Desk, source: str, files: dict[str, list[str]], use: str) -> dict[str, Any]:
    """The collection's own companies and model; the files that its last study had; and `use`."""
    kind, _, name = source.partition(":")
    settings: dict[str, Any] = {"market.prices": files["prices"][:1]}
    if kind == "collection":
        settings |= flattened(sections_of(collections.found(desk, name).profile.study))
        settings.pop("exposure.dictionary", None)
        for last in jobs.matching(
            desk, (runs.c.kind == "study") & (runs.c.collection == name), stop=1
        ):
            had = {"market.prices": ()} | _like(desk, last.id)
            if {*had["market.prices"], had.get("entities.companies")} <= {
                *files["prices"],
                *files["companies"],
                None,
            }:
                settings |= {key: had[key] for key in had if key.startswith(REMEMBERED)}
    if use in files["prices"]:
        settings |= {"market.prices": [use], "market.benchmark": ""}
    settings |= {"entities.companies": use} if use in files["companies"] else {}
    settings |= {"market.factors": [use]} if use in files["factors"] else {}
    if not settings.get("market.benchmark"):
        previews = (uploads.get_upload(desk, file).preview for file in settings["market.prices"])
        tickers = {ticker for preview in previews if preview for ticker in preview.names}
        settings["market.benchmark"] = next((index for index in INDEXES if index in tickers), "")
    return settings


def _study(desk: Desk, typed: Typed) -> Study:
    study = study_of(typed, _like(desk, _number(typed, "like")))
    if study.events and not study.events.timezone:  # so that its study file reads the times alike
        zone = uploads.Uploaded(desk.store).one(study.events.file, "events").timezone
        study = study.model_copy(
            update={"events": Events.model_validate({"file": study.events.file, "timezone": zone})}
        )
    return study


def _like(desk: Desk, id: int | None) -> dict[str, Any]:
    if id is None:
        return {}
    job = studies.of_kind(desk, id, "study", "scan", "prediction")
    return flattened(sections_of(desk.store.run(job.id).study))


def _number(typed: Typed, name: str) -> int | None:
    text = str(typed.get(name, ""))
    return int(text) if text.isdecimal() and len(text) < 10 else None
