"""The queues, and what has failed."""

from fastapi import APIRouter, Request, Response

from nia.contracts.api import Paging
from nia.infra import settings
from nia.producers.api import jobs, operations
from nia.producers.api.desk import Desk, Number
from nia.producers.web.replies import Paged, page, refresh

router = APIRouter(prefix="/operations")


@router.get("")
def show(request: Request, desk: Desk, paging: Paged) -> Response:
    beside = request.url.replace(scheme="http", port=desk.flower_port, path="/", query="")
    return page(
        request,
        "operations",
        status=operations.get_status(desk),
        running=jobs.list_jobs(desk, Paging(), running=True).items,
        failures=operations.list_failures(desk, paging),
        set_aside=operations.list_set_aside(desk, Paging(limit=10)).items,
        flower=settings.flower_url() or (desk.flower_port and str(beside)),
    )


@router.post("/failures/{id}/retry")
def retry(desk: Desk, id: Number) -> Response:
    operations.retry_failure(desk, id)
    return refresh()


@router.post("/failures/{id}/drop")
def drop(desk: Desk, id: Number) -> Response:
    operations.drop_failure(desk, id)
    return refresh()
