"""Queues, workers, and the tasks that failed."""

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException

from nia.contracts.api import Page
from nia.contracts.status import FailedJob, SetAside, Status
from nia.infra import monitor
from nia.infra.schema import jobs
from nia.producers import failures, status
from nia.producers.api.desk import Desk, Number, Paged
from nia.producers.api.problems import documented

router = APIRouter(prefix="/v1", tags=["operations"])


@router.get("/status")
def get_status(desk: Desk, workers: bool = False) -> Status:
    """As `nia status --json`. Calling the roll of `workers` takes a second."""
    found = monitor.status(desk.database)
    return status.with_workers(found, desk.broker, ask=workers)


@router.get("/failures")
def list_failures(desk: Desk, page: Paged) -> Page[FailedJob]:
    """Tasks that are dead, or wait to be tried again. Newest first."""
    return page.of(lambda start, stop: failures.gather(desk.store, stop - start, start).jobs)


@router.post("/failures/{id}/retry", status_code=202, responses=documented(404))
def retry_failure(desk: Desk, id: Number) -> None:
    """Give a dead task fresh attempts. A job that it ended resumes."""
    if not desk.store.values(sa.select(jobs.c.id).filter_by(id=id)):
        raise HTTPException(404, f"There is no task {id}.")
    desk.broker.publish(desk.store.ledger.retry(id))


@router.delete("/failures/{id}", status_code=204)
def drop_failure(desk: Desk, id: Number) -> None:
    """Give a dead task up."""
    desk.store.ledger.drop(id)


@router.get("/set-aside")
def list_set_aside(desk: Desk, page: Paged) -> Page[SetAside]:
    """Messages from the bridges that could not be stored. Newest first."""
    return page.of(lambda start, stop: failures.gather(desk.store, stop - start, start).set_aside)
