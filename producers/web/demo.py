"""The demo: generated files, their import, and then their study."""

import tempfile
from pathlib import Path

from fastapi import APIRouter, Request, Response

from nia.contracts.api import Import
from nia.contracts.study import Entities, Market, News, Profile
from nia.producers.api import collections, studies, uploads
from nia.producers.api.desk import Desk, Number
from nia.producers.web.jobs import busy_with
from nia.producers.web.replies import go, page

DEMO = "nia-demo"
_COMPANIES = Entities(companies="demo/companies.csv")
router = APIRouter()


@router.post("/demo")
def start_demo(request: Request, desk: Desk) -> Response:
    from nia.producers.demo import write_demo

    with tempfile.TemporaryDirectory() as folder:
        write_demo(Path(folder))
        for kind in ("companies", "prices", "news"):
            uploads.keep(desk, f"demo/{kind}.csv", Path(folder, f"{kind}.csv").read_bytes(), kind)
    wanted = Import(files=("demo/news.csv",), profile=Profile(entities=_COMPANIES))
    return go(request, f"/demo/{collections.import_news(desk, DEMO, wanted).id}")


@router.get("/demo/{id}")
def follow_demo(request: Request, desk: Desk, id: Number) -> Response:
    job = studies.of_kind(desk, id, "import")
    return page(request, "demo", job=busy_with(desk, DEMO) if job.state == "done" else job)


@router.post("/demo/study")
def study_demo(request: Request, desk: Desk) -> Response:
    from nia.producers.demo import recalls

    market = Market(prices=("demo/prices.csv",), benchmark="INDEX")
    inputs = {"news": News(collection=DEMO), "entities": _COMPANIES, "market": market}
    return go(
        request, f"/studies/{studies.start_study(desk, recalls().model_copy(update=inputs)).id}"
    )
