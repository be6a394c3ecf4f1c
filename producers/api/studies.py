"""Studies, their funnels and scans. The body is a study file's sections, which name uploads."""

from functools import lru_cache

from fastapi import APIRouter, HTTPException, Response

from nia.contracts.api import Funnel, Job, JobDetail, Page, ScanRow, StudyResult
from nia.contracts.requests import StudyRequest
from nia.contracts.results import Summary
from nia.contracts.study import Study
from nia.infra.store import Run, Store
from nia.producers.api import jobs
from nia.producers.api.desk import Desk, Number, Paged
from nia.producers.api.problems import STARTS_JOB, documented
from nia.producers.api.uploads import Uploaded
from nia.producers.scanning import narrowed, unselective
from nia.producers.snapshots import with_snapshot
from nia.producers.study_file import checked, sections_of, study_request, study_text

router = APIRouter(prefix="/v1", tags=["studies"], responses=documented(404))
scans = APIRouter(prefix="/v1/scans", tags=["scans"], responses=documented(404))


@router.post("/studies", **STARTS_JOB)
def start_study(desk: Desk, study: Study) -> Job:
    """The same study of the same news and files, on the same day, is the same job."""
    return jobs.submit(desk, request_for(desk, study, "study"))


@router.get("/studies")
def list_studies(desk: Desk, page: Paged) -> Page[Job]:
    """Newest first."""
    return jobs.list_jobs(desk, page, ["study"])


@router.get("/studies/{id}")
def get_study(desk: Desk, id: Number) -> StudyResult:
    """The finding, the funnel and the windows. The job has its report and its tables."""
    return result(desk, of_kind(desk, id, "study"))


@router.get(
    "/studies/{id}/study.toml",
    response_class=Response,
    responses={200: {"content": {"*/*": {}}}},
)
def get_study_file(desk: Desk, id: Number) -> Response:
    """For `nia run`, in a folder that has the uploads. Also of a scan or a prediction."""
    return as_file(desk.store.run(of_kind(desk, id, "study", "scan", "prediction").id).study)


@router.post("/funnels", **STARTS_JOB)
def start_funnel(desk: Desk, study: Study) -> Job:
    """Count what each of a study's filters leaves. Nothing is downloaded or measured."""
    return jobs.submit(desk, request_for(desk, study, "funnel"))


@router.get("/funnels/{id}")
def get_funnel(desk: Desk, id: Number) -> Funnel:
    """It is kept for a day."""
    job = of_kind(desk, id, "funnel")
    return Funnel(job=job, steps=desk.store.run(id).pins.get("funnel", []))


@scans.post("", **STARTS_JOB)
def start_scan(desk: Desk, study: Study) -> Job:
    """Rank every topic and tone by its impact."""
    return jobs.submit(desk, request_for(desk, unselective(study), "scan"))


@scans.get("")
def list_scans(desk: Desk, page: Paged) -> Page[Job]:
    """Newest first."""
    return jobs.list_jobs(desk, page, ["scan"])


@scans.get("/{id}")
def get_scan(desk: Desk, id: Number) -> StudyResult:
    """Its summary has the `ranking`."""
    return result(desk, of_kind(desk, id, "scan"))


@scans.post("/{id}/studies", status_code=202, responses=documented(400, 409, 413, 415, 429))
def study_scan_row(desk: Desk, id: Number, wanted: ScanRow) -> Job:
    """The whole study of one row, on the scan's own news and files."""
    run = finished(desk, id, "scan")
    for row in summary_of(desk.store, run.pins["outputs.results.json"]).ranking:
        if (row["topic"], row["tone"]) == (wanted.topic, wanted.tone):
            sections = sections_of(run.study)
            return vary(desk, run, checked(Study, narrowed({"topics": {}} | sections, row)))
    raise HTTPException(404, "The scan has no such row.")


def vary(desk: Desk, run: Run, study: Study) -> Job:
    """Another study of just the news and the files that this run had."""
    return jobs.submit(desk, run.request.model_copy(update={"study": study, "purpose": "study"}))


def as_file(study: Study) -> Response:
    return jobs.attachment("study.toml", study_text(study).encode())


def of_kind(desk: Desk, id: int, *kinds: str) -> JobDetail:
    if (job := jobs.get_job(desk, id)).kind not in kinds:
        raise HTTPException(404, f"Job {id} is not a {kinds[0]}.")
    return job


def finished(desk: Desk, id: int, kind: str = "study") -> Run:
    if (job := of_kind(desk, id, kind)).state != "done":
        raise HTTPException(409, f"The {kind} has no result: it is {job.state}.")
    return desk.store.run(id)


def result(desk: Desk, job: JobDetail) -> StudyResult:
    key = desk.store.run(job.id).pins["outputs.results.json"] if job.state == "done" else None
    return StudyResult(job=job, summary=summary_of(desk.store, key) if key else None)


@lru_cache(maxsize=32)
def summary_of(store: Store, key: str) -> Summary:
    return Summary.model_validate_json(store.artefacts.get(key))


def request_for(desk: Desk, study: Study, purpose: str) -> StudyRequest:
    request = with_snapshot(study_request(study, Uploaded(desk.store)), desk.database)
    return request.model_copy(update={"purpose": purpose})
