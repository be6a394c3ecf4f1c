"""Exposure to a theme, and the dictionaries that measure it."""

from fastapi import APIRouter

from nia.contracts.api import (
    Build,
    Classification,
    DictionaryText,
    Documents,
    ExposureResult,
    File,
    Job,
    Page,
)
from nia.contracts.errors import InputError
from nia.contracts.exposure import Exposure, Measuring
from nia.contracts.requests import ExposureRequest
from nia.contracts.results import Finding
from nia.contracts.study import Study
from nia.infra.dictionaries import BUILT_IN
from nia.infra.tables.text import decode
from nia.producers.api import jobs, studies, uploads
from nia.producers.api.desk import ALL, Desk, Number, Paged
from nia.producers.api.problems import STARTS_JOB
from nia.producers.api.uploads import Uploaded
from nia.producers.exposure import dictionary_request, for_panel

router = APIRouter(prefix="/v1", tags=["exposure"])


@router.post("/exposures", **STARTS_JOB)
def measure_documents(desk: Desk, wanted: Documents) -> Job:
    """As `nia exposure score`. The job's table `exposure` is the panel."""
    files = Uploaded(desk.store)
    request = ExposureRequest(
        documents=files.every(wanted.documents, "documents"),
        theme=files.theme(Exposure(**wanted.model_dump(include=set(Measuring.model_fields)))),
        companies=files.one(wanted.companies, "companies") if wanted.companies else None,
    )
    return jobs.submit(desk, request)


@router.post("/news-exposures", **STARTS_JOB)
def measure_news(desk: Desk, study: Study) -> Job:
    """As `nia exposure news`: the panel of a study's news, by its `exposure`."""
    return jobs.submit(desk, studies.request_for(desk, for_panel(study), "exposure"))


@router.get("/exposures/{id}")
def get_exposure(desk: Desk, id: Number) -> ExposureResult:
    """Of either kind. The job has the report and the tables."""
    job = studies.of_kind(desk, id, "exposure")
    key = desk.store.run(id).pins["outputs.results.json"] if job.state == "done" else None
    return ExposureResult(
        job=job, summary=Finding(**desk.store.artefacts.get_json(key)) if key else None
    )


@router.post("/classifications", **STARTS_JOB)
def classify_documents(desk: Desk, wanted: Classification) -> Job:
    """The job's table `themes` has each document with its `theme`."""
    files = Uploaded(desk.store)
    request = ExposureRequest(
        documents=files.every(wanted.documents, "documents"),
        theme=files.theme(Exposure(dictionary=wanted.dictionary)),
        out="themes.csv",
        classify=True,
    )
    return jobs.submit(desk, request)


@router.get("/dictionaries")
def list_dictionaries(desk: Desk, page: Paged) -> Page[str]:
    """The uploaded ones, and then the built-in ones."""
    names = [
        *(file.name for file in uploads.list_uploads(desk, ALL, "dictionary").items),
        *BUILT_IN,
    ]
    return page.of(lambda start, stop: names[start:stop])


@router.get("/dictionaries/{name:path}")
def get_dictionary(desk: Desk, name: str) -> DictionaryText:
    """As its file has it."""
    file = Uploaded(desk.store).dictionary(name, "name")
    if name.lower().endswith((".parquet", ".gz", ".zip")):
        raise InputError(f"{name} is not a text file.")
    return DictionaryText(text=decode(desk.store.artefacts.get(file.key)))


@router.put("/dictionaries/{name:path}", **STARTS_JOB)
def save_dictionary(desk: Desk, name: str, wanted: DictionaryText) -> File:
    """Store it as an upload, whose preview checks it. A name with no ending gets `.txt`."""
    name += ".txt" * ("." not in name)
    if any(
        f.name == name and f.kind != "dictionary" for f in uploads.list_uploads(desk, ALL).items
    ):
        raise InputError(f"{name} is another kind of upload. Choose another name.")
    return uploads.keep(desk, name, wanted.text.encode(errors="replace"), "dictionary")


@router.post("/dictionary-builds", **STARTS_JOB)
def build_dictionary(desk: Desk, wanted: Build) -> Job:
    """As `nia exposure build`. The job's file is `dictionary.txt`."""
    return jobs.submit(desk, dictionary_request(dict(wanted), Uploaded(desk.store), desk.database))
