"""The job ledger: outbox, attempt count, lease and dead-letter list, in one table.

Each method is one transaction, and returns the jobs that its caller must then publish.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from typing import Any, NamedTuple

import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.messages import MESSAGES, Batch, Message
from nia.contracts.pipeline import plan
from nia.contracts.requests import ScoreRequest, StudyRequest
from nia.infra.database import Database, Rows, insert_new
from nia.infra.schema import jobs, pins, products, runs

LEASE = timedelta(seconds=20)
"""Longer rides out a busy machine; shorter notices a dead worker sooner."""
UNCLAIMED = timedelta(seconds=5)
MAX_FAILURES = 3
MAX_DEAD_ARTICLES = 3
"""A run goes on without this many articles. With more, the fault is not in the articles."""
OPEN = jobs.c.state.in_(("waiting", "running"))


class Job(NamedTuple):
    id: int
    message: Message


class Lease(NamedTuple):
    job: int
    attempt: int


class StageProgress(NamedTuple):
    stage: str
    closed: int
    total: int
    seconds: float


@dataclass(frozen=True)
class Outcome:
    """What a handler wants committed."""

    writes: Mapping[sa.Table, Rows] = field(default_factory=dict)
    products: Mapping[str, object] = field(default_factory=dict)
    pins: Mapping[str, object] = field(default_factory=dict)
    jobs: Sequence[Message] = ()


class Ledger:
    def __init__(self, database: Database) -> None:
        self.database = database

    def submit(self, request: StudyRequest | ScoreRequest) -> tuple[int, list[Job]]:
        """Start a run, or join the unfinished run of the same request."""
        text = request.model_dump_json(by_alias=True)
        key = fingerprint(version("nia"), text)
        with self.database.transaction() as db:
            if run := db.scalar(sa.select(runs.c.id).filter_by(key=key, state="running")):
                return run, []
            steps = [[message.task for message in step] for step in plan(request)]
            new = runs.insert().values(
                key=key, request=text, steps=steps, state="running", created=_now()
            )
            run = db.execute(new.returning(runs.c.id)).scalar_one()
            return run, _advance(db, run)

    def claim(self, job: int, message: Message) -> Lease | None:
        """Take a job, unless this delivery is a repeat."""
        taking = jobs.update().filter_by(
            id=job, run=message.run, task=message.task, state="waiting"
        )
        with self.database.transaction() as db:
            taking = taking.values(
                state="running", attempt=jobs.c.attempt + 1, started=_now(), due=_now() + LEASE
            )
            attempt = db.scalar(taking.returning(jobs.c.attempt))
        return Lease(job, attempt) if attempt else None

    def renew(self, lease: Lease) -> None:
        with self.database.transaction() as db:
            db.execute(jobs.update().where(_held(lease)).values(due=_now() + LEASE))

    def complete(self, lease: Lease, outcome: Outcome) -> list[Job]:
        """Commit an outcome whole, and only if this attempt still owns the job."""
        with self.database.transaction() as db:
            run = db.scalar(sa.select(jobs.c.run).where(_held(lease)))
            if run is None:
                return []
            for table, rows in outcome.writes.items():
                insert_new(db, table, rows)
            insert_new(db, products, [{"key": k, "value": v} for k, v in outcome.products.items()])
            insert_new(
                db, pins, [{"run": run, "name": k, "value": v} for k, v in outcome.pins.items()]
            )
            _set(db, lease.job, state="done", finished=_now())
            return _enqueue(db, outcome.jobs) or _advance(db, run)

    def fail(self, lease: Lease, error: str) -> list[Job]:
        """Count a failure: retry the job, then halve it, then give it up."""
        with self.database.transaction() as db:
            job = db.execute(jobs.select().where(_held(lease))).first()
            return _fail(db, job, error) if job else []

    def abort(self, lease: Lease, state: str, error: str) -> None:
        """End the run on a fault that no retry would mend."""
        with self.database.transaction() as db:
            if job := db.execute(jobs.select().where(_held(lease))).first():
                _abort(db, job, state, error)

    def sweep(self, run: int, is_empty: Callable[[str], bool]) -> list[Job]:
        """Recover the jobs whose worker died, or whose message the broker lost."""
        overdue = jobs.select().where(jobs.c.run == run, OPEN, jobs.c.due < _now())
        queues = {MESSAGES[job.task].queue for job in self.database.rows(overdue)}
        if not queues:
            return []
        empty = set(filter(is_empty, queues))
        found = []
        with self.database.transaction() as db:
            for job in db.execute(overdue).all():
                if job.state == "running":
                    found += _fail(db, job, "its worker died, or stopped answering")
                elif MESSAGES[job.task].queue in empty:
                    _set(db, job.id, due=_now() + UNCLAIMED)
                    found.append(_job(job))
        return found

    def release(self) -> None:
        """No worker is alive: open jobs are due at once, and none is to blame for that."""
        with self.database.transaction() as db:
            db.execute(jobs.update().where(OPEN).values(state="waiting", due=_now()))

    def state(self, run: int) -> tuple[str, str | None]:
        state, error = self.database.rows(sa.select(runs.c.state, runs.c.error).filter_by(id=run))[
            0
        ]
        return state, error

    def progress(self, run: int) -> list[StageProgress]:
        """Each stage's jobs so far, and the time during which one of them was running."""
        columns = sa.select(jobs.c.task, OPEN, jobs.c.started, jobs.c.finished).filter_by(run=run)
        stages: dict[str, StageProgress] = {}
        counted_to: dict[str, datetime] = {}
        query = columns.order_by(jobs.c.started.nulls_last())
        for task, is_open, started, finished in self.database.rows(query):
            stage = MESSAGES[task].stage
            _, closed, total, seconds = stages.get(stage, (stage, 0, 0, 0.0))
            if started:
                start = max(started, counted_to.get(stage, started))
                counted_to[stage] = max(start, finished or _now())
                seconds += (counted_to[stage] - start).total_seconds()
            stages[stage] = StageProgress(stage, closed + (not is_open), total + 1, seconds)
        return list(stages.values())


def _now() -> datetime:
    return datetime.now(UTC)


def _held(lease: Lease) -> sa.ColumnElement[bool]:
    return (
        (jobs.c.id == lease.job) & (jobs.c.attempt == lease.attempt) & (jobs.c.state == "running")
    )


def _set(db: sa.Connection, job: int, **values: object) -> None:
    db.execute(jobs.update().where(jobs.c.id == job, OPEN).values(values))


def _job(row: Any) -> Job:
    return Job(row.id, MESSAGES[row.task].model_validate(row.message))


def _enqueue(db: sa.Connection, messages: Sequence[Message], failures: int = 0) -> list[Job]:
    new = jobs.insert().values(
        state="waiting", attempt=0, failures=failures, due=_now() + UNCLAIMED
    )
    rows = [{"run": m.run, "task": m.task, "message": m.model_dump(mode="json")} for m in messages]
    ids = [db.execute(new.returning(jobs.c.id), row).scalar_one() for row in rows]
    return list(map(Job, ids, messages))


def _advance(db: sa.Connection, run: int) -> list[Job]:
    """Start the run's next step, if no job of this one is open."""
    if db.scalar(sa.select(sa.exists().where(jobs.c.run == run, OPEN))):
        return []
    steps = db.execute(sa.select(runs.c.steps).filter_by(id=run)).scalar_one()
    db.execute(
        runs.update()
        .filter_by(id=run)
        .values(steps=steps[1:], state="running" if steps else "done")
    )
    return _enqueue(db, [MESSAGES[task](run=run) for step in steps[:1] for task in step])


def _fail(db: sa.Connection, row: Any, error: str) -> list[Job]:
    job = _job(row)
    _set(db, job.id, failures=row.failures + 1, error=error)
    if row.failures + 1 < MAX_FAILURES:
        _set(db, job.id, state="waiting", due=_now() + UNCLAIMED)
        return [job]
    if halves := job.message.halves():
        _set(db, job.id, state="split", finished=_now())
        return _enqueue(db, halves, failures=MAX_FAILURES - 1)
    dead = db.scalar(
        sa.select(sa.func.count()).where(jobs.c.run == row.run, jobs.c.state == "dead")
    )
    if isinstance(job.message, Batch) and (dead or 0) < MAX_DEAD_ARTICLES:
        _set(db, job.id, state="dead", finished=_now())
        return _advance(db, row.run)
    _abort(db, row, "failed", f"Job {job.id}, {row.task} {job.message}, keeps failing: {error}")
    return []


def _abort(db: sa.Connection, job: Any, state: str, error: str) -> None:
    _set(db, job.id, state="dead", finished=_now(), error=error)
    db.execute(jobs.update().where(jobs.c.run == job.run, OPEN).values(state="dropped"))
    db.execute(
        runs.update().filter_by(id=job.run, state="running").values(state=state, error=error)
    )
