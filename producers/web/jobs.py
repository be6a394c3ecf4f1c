"""A job's progress, which any page can show. The page loads again once the job has ended."""

from fastapi import APIRouter, Request, Response

from nia.contracts.api import JobDetail
from nia.infra.schema import runs
from nia.producers.api import jobs
from nia.producers.api.desk import Desk, Number
from nia.producers.web.replies import page, refresh

router = APIRouter(prefix="/jobs/{id}")


@router.get("/progress")
def progress(request: Request, desk: Desk, id: Number) -> Response:
    job = jobs.get_job(desk, id)
    return page(request, "progress", job=job) if job.state == "running" else refresh()


@router.post("/cancel")
def cancel(desk: Desk, id: Number) -> Response:
    jobs.cancel_job(desk, id)
    return refresh()


def busy_with(desk: Desk, name: str, *more: str) -> JobDetail | None:
    """The work on a collection that is running; or else its last, unless that ended well."""
    own = (runs.c.collection == name) & runs.c.kind.in_(("import", "fit", "edit", *more))
    found = jobs.matching(desk, own & (runs.c.state == "running")) or jobs.matching(
        desk, own, stop=1
    )
    return jobs.get_job(desk, found[-1].id) if found and found[-1].state != "done" else None
