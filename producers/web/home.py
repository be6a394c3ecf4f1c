"""The first page."""

from fastapi import APIRouter, Request, Response

from nia.contracts.api import Paging
from nia.producers.api import collections, jobs
from nia.producers.api.desk import ALL, Desk
from nia.producers.web.replies import page
from nia.producers.web.results import LISTED

router = APIRouter()


@router.get("/")
def home(request: Request, desk: Desk) -> Response:
    return page(
        request,
        "home",
        collections=collections.list_collections(desk, ALL).items,
        studies=jobs.list_jobs(desk, Paging(limit=8), LISTED).items,
    )
