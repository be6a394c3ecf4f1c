"""Long work: starting it, following it, cancelling it, and collecting its files."""

import json
import mimetypes
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, get_args

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import JsonValue

from nia.contracts.api import Job, JobDetail, JobKind, Page, Stage
from nia.contracts.requests import Request
from nia.infra import ledger
from nia.infra.progress import progress
from nia.infra.schema import jobs, pins, runs
from nia.infra.store import Store
from nia.producers.api.desk import Desk, Number, Paged
from nia.producers.api.problems import RETRY, documented
from nia.producers.client import frame_of

if TYPE_CHECKING:
    import pandas as pd

MOST_RUNNING = 200
router = APIRouter(prefix="/v1/jobs", tags=["jobs"])
_LINES = (
    sa.select(*runs.c["id", "kind", "name", "collection", "state", "created", "error"])
    .outerjoin_from(runs, pins, (pins.c.run == runs.c.id) & (pins.c.name == "outcome"))
    .add_columns(pins.c.value.label("outcome"))
    .order_by(runs.c.id.desc())
)
_SAFE = re.compile(r"[^\w.-]+", re.ASCII)
_RUNNING = sa.select(sa.func.count(jobs.c.run.distinct())).where(ledger.OPEN)


def submit(desk: Desk, request: Request, *, reuse: bool = True) -> Job:
    return started(desk, lambda: desk.store.ledger.submit(request, reuse=reuse))


def started(desk: Desk, start: Callable[[], tuple[int, list[ledger.Job]]]) -> Job:
    if desk.store.values(_RUNNING)[0] >= MOST_RUNNING:
        raise HTTPException(429, f"{MOST_RUNNING} jobs are running. Wait, or cancel one.", RETRY)
    run, first = start()
    desk.broker.publish(first)
    return matching(desk, runs.c.id == run)[0]


def matching(
    desk: Desk, which: sa.ColumnElement[bool], start: int = 0, stop: int = 1000
) -> list[Job]:
    """Newest first."""
    return [
        Job.model_validate(
            row._asdict()
            | {"collection": row.collection or None}
            | ({"state": "done"} if row.state == "superseded" else {})
        )
        for row in desk.database.rows(_LINES.where(which).slice(start, stop))
    ]


@router.get("")
def list_jobs(
    desk: Desk,
    page: Paged,
    kind: Annotated[Sequence[JobKind], Query()] = (),
    running: bool = False,
) -> Page[Job]:
    """Newest first. Those of the command line are here too."""
    which = runs.c.kind.in_(kind or get_args(JobKind)) & (runs.c.state != "superseded")
    which &= runs.c.state == "running" if running else sa.true()
    return page.of(lambda start, stop: matching(desk, which, start, stop))


@router.get("/{id}", responses=documented(404))
def get_job(desk: Desk, id: Number) -> JobDetail:
    """Ask until `state` is no longer `running`."""
    if not (found := matching(desk, (runs.c.id == id) & (runs.c.kind != ""))):
        raise HTTPException(404, f"There is no job {id}.")
    outputs = sa.select(pins.c.name).where(pins.c.run == id, pins.c.name.startswith("outputs."))
    names = desk.store.values(outputs) if found[0].state == "done" else ()
    return JobDetail(
        **dict(found[0]),
        stages=[Stage(**row._asdict()) for row in progress(desk.database, jobs.c.run == id)],
        steps_left=len(desk.store.values(sa.select(runs.c.steps).filter_by(id=id))[0]),
        files=sorted(name.removeprefix("outputs.") for name in names),
    )


@router.post("/{id}/cancel", responses=documented(404, 409))
def cancel_job(desk: Desk, id: Number) -> JobDetail:
    """Stop it. What it has computed is kept for the next job. One that has ended stays as it is."""
    if (job := get_job(desk, id)).kind == "import" and job.state == "running":
        raise HTTPException(409, "An import cannot be cancelled: it would leave half of a file.")
    in_hand, following = desk.store.ledger.cancel(id)
    desk.broker.publish(following)
    if job.kind != "funnel":  # whose tasks end sooner than a new process would start
        desk.broker.interrupt(in_hand)
    return get_job(desk, id)


@router.get(
    "/{id}/files/{name}",
    response_class=Response,
    responses={200: {"content": {"*/*": {}}}} | documented(404),
)
def get_file(desk: Desk, id: Number, name: str) -> Response:
    """One of its `files`, such as `report.html`, `cars.csv` or `tables.xlsx`."""
    return attachment(name, desk.store.artefacts.get(_output(desk, id, name)))


@router.get("/{id}/tables/{name}", responses=documented(404))
def get_table(desk: Desk, id: Number, name: str, page: Paged) -> Page[dict[str, JsonValue]]:
    """The rows of one of its CSV files, such as `mentions`."""
    frame = _frame(desk.store, _output(desk, id, f"{name}.csv"))

    def rows(start: int, stop: int) -> Any:
        return json.loads(frame.iloc[start:stop].to_json(orient="records", double_precision=15))

    return page.of(rows)


def attachment(name: str, content: bytes) -> Response:
    """Never shown as a page of ours."""
    headers = {"Content-Disposition": f'attachment; filename="{_SAFE.sub("_", name)}"'}
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return Response(content, headers=headers, media_type=kind)


def _output(desk: Desk, id: int, name: str) -> str:
    if name not in (job := get_job(desk, id)).files:
        has = ", ".join(job.files) or f"none, and is {job.state}"
        raise HTTPException(404, f"Job {id} has no such file. It has {has}.")
    return str(desk.store.run(id).pins[f"outputs.{name}"])


@lru_cache(maxsize=4)
def _frame(store: Store, key: str) -> pd.DataFrame:
    return frame_of(store.artefacts.get(key))
