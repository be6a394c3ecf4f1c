"""Exposure to a theme: measuring it, and building and editing dictionaries."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response

from nia.contracts.api import Build, Classification, DictionaryText, Documents, JobKind
from nia.contracts.errors import InputError
from nia.contracts.study import Study
from nia.producers.api import collections, exposure, jobs, studies, uploads
from nia.producers.api.desk import ALL, Desk, Number
from nia.producers.study_file import checked
from nia.producers.web.fields import Posted
from nia.producers.web.replies import Paged, go, page

KINDS: tuple[JobKind, ...] = ("exposure", "classification", "dictionary")
router = APIRouter(prefix="/themes")


@router.get("")
def show(request: Request, desk: Desk, paging: Paged) -> Response:
    return page(
        request,
        "themes",
        collections=collections.names(desk),
        files=uploads.list_uploads(desk, ALL).items,
        dictionaries=exposure.list_dictionaries(desk, ALL).items,
        jobs=jobs.list_jobs(desk, paging, KINDS),
    )


@router.post("/exposures")
def measure(request: Request, desk: Desk, typed: Posted) -> Response:
    kind, _, source = str(typed.get("source")).partition(":")
    given = {
        key: typed[key] for key in ("dictionary", "measure", "period", "compare") if typed.get(key)
    }
    listed = typed.get("companies") or None
    if kind == "documents":
        job = exposure.measure_documents(
            desk, checked(Documents, given | {"documents": source, "companies": listed})
        )
    else:
        own = collections.found(desk, source).profile.study.entities
        sections = {
            "name": f"{given.get('dictionary')} in {source}",
            "news": {"collection": source},
            "entities": own.model_copy(update={"companies": listed or own.companies}),
        }
        job = exposure.measure_news(desk, checked(Study, sections | {"exposure": given}))
    return go(request, f"/themes/{job.id}")


@router.post("/classifications")
def classify(request: Request, desk: Desk, typed: Posted) -> Response:
    kind, _, source = str(typed.get("source")).partition(":")
    if kind != "documents":
        raise InputError("Choose a file of documents to classify. A collection has topics instead.")
    wanted = checked(Classification, {"documents": source, "dictionary": typed.get("dictionary")})
    return go(request, f"/themes/{exposure.classify_documents(desk, wanted).id}")


@router.post("/builds")
def build(request: Request, desk: Desk, typed: Posted) -> Response:
    """The form hides what a way does not take, and still sends it."""
    way, (kind, _, corpus) = typed.get("way"), str(typed.get("corpus", "")).partition(":")
    given = {"way": way, "top": typed.get("top") or 200}
    if way in ("discovery", "neighbours"):
        given["seeds"] = typed.get("seeds")
    else:
        given |= {
            "texts": typed.getlist("texts"),
            "less": typed.getlist("less") * (way == "difference"),
        }
    if corpus and way != "tfidf":
        given["collection" if kind == "collection" else "corpus"] = corpus
    return go(request, f"/themes/{exposure.build_dictionary(desk, checked(Build, given)).id}")


@router.get("/dictionary")
def edit(request: Request, desk: Desk, name: str = "") -> Response:
    text = exposure.get_dictionary(desk, name).text if name else ""
    return page(request, "dictionary", job=None, name=name, text=text)


@router.post("/dictionary")
def save(
    request: Request, desk: Desk, name: Annotated[str, Form()], text: Annotated[str, Form()]
) -> Response:
    file = exposure.save_dictionary(desk, name.strip(), DictionaryText(text=text))
    return go(request, f"/files/{quote(file.name)}")


@router.get("/{id}")
def show_result(request: Request, desk: Desk, id: Number) -> Response:
    job, pins = studies.of_kind(desk, id, *KINDS), desk.store.run(id).pins
    if job.state != "done" or job.kind == "classification":
        return page(request, "theme_job", job=job)
    if job.kind == "dictionary":
        text = desk.store.artefacts.get(pins["outputs.dictionary.txt"]).decode()
        return page(request, "dictionary", job=job, name="", text=text)
    shown = desk.store.artefacts.get_json(pins["page"])
    return page(request, "exposure", **dict(exposure.get_exposure(desk, id)), **shown)
