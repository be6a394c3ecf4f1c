"""The job ledger: outbox, attempt count, lease and dead-letter list, in one table.

Each method is one transaction, and returns the jobs that its caller must then publish.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from importlib.metadata import version
from typing import Any, NamedTuple

import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.messages import MESSAGES, Batch, CatchUp, Message
from nia.contracts.pipeline import plan
from nia.contracts.requests import Request, described
from nia.infra.database import Database, Writes, insert_new, now
from nia.infra.schema import collections, jobs, pins, products, runs

LEASE = timedelta(seconds=20)
"""Longer rides out a busy machine; shorter notices a dead worker sooner."""
UNCLAIMED = timedelta(seconds=3)
POSTPONED = timedelta(seconds=15)
MAX_FAILURES = 3
MAX_DEAD_ARTICLES = 3
"""With more, the fault may not be in the articles: a study fails, and a collection waits."""
LIVE_BATCH = 200
"""Under a second's work. Larger saves little, and the batch's first article waits for its last."""
OPEN = jobs.c.state.in_(("waiting", "running"))
UNRESOLVED = jobs.c.state.in_(("waiting", "running", "dead"))
IS_POSTPONED = jobs.c.error.is_not(None) & ~jobs.c.failures.between(1, MAX_FAILURES - 1)


class Job(NamedTuple):
    id: int
    message: Message


class Lease(NamedTuple):
    job: int
    attempt: int
    message: Message


@dataclass(frozen=True)
class Outcome:
    """What a handler wants committed."""

    writes: Writes = field(default_factory=dict)
    products: Mapping[str, object] = field(default_factory=dict)
    pins: Mapping[str, object] = field(default_factory=dict)
    jobs: Sequence[Message] = ()
    change: Callable[[sa.Connection], Outcome] | None = None
    """For rows that others change too: it runs as the only writer, and gives the pins and jobs."""


class Ledger:
    def __init__(self, database: Database) -> None:
        self.database = database

    def submit(self, request: Request, *, reuse: bool = False) -> tuple[int, list[Job]]:
        """Start a run, or join the unfinished run of the same request; or `reuse` today's."""
        with self.database.transaction() as db:
            run, first = open_run(db, request, reuse=reuse)
            return run, enqueue(db, first)

    def claim(self, job: int, message: Message, delivery: str = "") -> Lease | None:
        """Take a job, unless this delivery is a repeat. Its batch may have grown meanwhile."""
        wanted = {"job": job, "its_run": message.run, "its_task": message.task}
        times = {"started": now(), "due": now() + LEASE + message.silence}
        with self.database.transaction(durable=False) as db:
            row = db.execute(_CLAIM, wanted | times | {"delivery": delivery}).first()
        return Lease(job, row.attempt, type(message).model_validate(row.message)) if row else None

    def renew(self, lease: Lease) -> None:
        with self.database.transaction(durable=False) as db:
            db.execute(_WHILE_HELD, _holder(lease) | {"due": now() + LEASE + lease.message.silence})

    def complete(self, lease: Lease, outcome: Outcome) -> list[Job]:
        """Commit an outcome whole, and only if this attempt still owns the job."""
        message, run = lease.message, lease.message.run
        stored = [{"key": key, "value": value} for key, value in outcome.products.items()]
        writes = {**outcome.writes, products: stored}
        # Nobody has been told of a batch that is still on its way, so it can be done again.
        goes_on = isinstance(message, Batch) and bool(message.then)
        with self.database.transaction(writes, durable=not goes_on) as db:
            closed = _holder(lease) | {"state": "done", "finished": now()}
            if not db.execute(_WHILE_HELD, closed).rowcount:
                db.rollback()
                return []
            outcome = outcome.change(db) if outcome.change else outcome
            if isinstance(message, Batch) and goes_on:
                return enqueue(db, [message.onward(outcome.pins)])
            pinned = [{"run": run, "name": k, "value": v} for k, v in outcome.pins.items()]
            insert_new(db, pins, pinned)
            return enqueue(db, outcome.jobs) + _advance(db, run)

    def fail(self, job: int, delivery: str, error: str) -> list[Job]:
        """Count a failure: halve the job if it is a batch, else retry it, and then give it up."""
        running = jobs.select().filter_by(id=job, delivery=delivery, state="running")
        with self.database.transaction() as db:
            row = db.execute(running).first()
            return _fail(db, row, error) if row else []

    def abort(self, lease: Lease, state: str, error: str) -> None:
        """End a run on a fault that is not in the job. A collection's job waits for its repair."""
        with self.database.transaction() as db:
            later = {"state": "waiting", "due": now() + POSTPONED, "error": error}
            held = db.execute(_WHILE_HELD, _holder(lease) | later).rowcount
            if held and _is_running(db, lease.message.run):
                _abort(db, lease.job, lease.message.run, state, error)

    def cancel(self, run: int) -> tuple[list[str], list[Job]]:
        """End a run. Also gives the deliveries in hand, whose outcomes will be refused."""
        with self.database.transaction() as db:
            if not _is_running(db, run):
                return [], []
            in_hand = db.scalars(sa.select(jobs.c.delivery).filter_by(run=run, state="running"))
            return list(in_hand), _abort(db, 0, run, "cancelled", "It was cancelled.")

    def sweep(self, depth: Callable[[str], int | None], *only: int) -> list[Job]:
        """Recover the jobs whose worker died, or whose message the broker lost.

        `depth` counts a queue's messages, if the broker answers. `only` names the runs to mind.
        """
        mine = OPEN & (jobs.c.run.in_(only) if only else sa.true())
        overdue = jobs.select().where(mine, jobs.c.due < now()).order_by(jobs.c.id)
        late = sa.func.min(jobs.c.due) < now()
        counts = sa.select(jobs.c.queue, jobs.c.state, sa.func.count()).where(mine).having(late)
        found = []
        for queue, state, count in self.database.rows(counts.group_by("queue", "state")):
            wanted = overdue.filter_by(queue=queue, state=state)
            if state == "running":
                with self.database.transaction() as db:
                    for row in db.execute(wanted).all():
                        found += _fail(db, row, "its worker died, or stopped answering")
            elif (queued := depth(queue)) is not None and queued < count:
                # A queue is first in, first out, so what it lacks is taken to be the oldest.
                with self.database.transaction() as db:
                    for row in db.execute(wanted.limit(count - queued)).all():
                        _set(db, row.id, due=now() + UNCLAIMED)
                        found.append(_job(row))
        return found

    def release(self) -> None:
        """No worker is alive: open jobs are due at once, and none is to blame for that."""
        with self.database.transaction() as db:
            db.execute(jobs.update().where(OPEN).values(state="waiting", due=now(), error=None))

    def retry(self, *ids: int) -> list[Job]:
        """Give these dead jobs, or all of them, fresh attempts. A run that one ended resumes."""
        fresh = {"state": "waiting", "failures": 0, "error": None, "finished": None}
        revive = jobs.update().values(**fresh, created=now(), due=now() + UNCLAIMED).returning(jobs)
        with self.database.transaction() as db:
            revived = list(db.execute(revive.where(_dead(ids))))
            for run in {row.run for row in revived}:
                resume = runs.update().filter_by(id=run, state="failed")
                if db.execute(resume.values(state="running", error=None)).rowcount:
                    revived += db.execute(revive.filter_by(run=run, state="dropped"))
        return list(map(_job, revived))

    def drop(self, *ids: int) -> int:
        """Take these dead jobs, or all of them, off the dead-letter list."""
        with self.database.transaction() as db:
            return db.execute(jobs.update().where(_dead(ids)).values(state="dropped")).rowcount

    def state(self, run: int) -> tuple[str, str | None]:
        (row,) = self.database.rows(sa.select(runs.c.state, runs.c.error).filter_by(id=run))
        return row.state, row.error


def open_run(
    db: sa.Connection, request: Request, *, reuse: bool = False
) -> tuple[int, list[Message]]:
    """The run, and the messages that its opener must enqueue in this transaction."""
    text = request.model_dump_json(by_alias=True)
    key, serves = fingerprint(version("nia"), text), runs.c.state == "running"
    if reuse:  # tomorrow, Yahoo has other prices
        today = now().replace(hour=0, minute=0, second=0, microsecond=0)
        serves |= (runs.c.state == "done") & (runs.c.created >= today)
    if run := db.scalar(sa.select(sa.func.max(runs.c.id)).where(runs.c.key == key, serves)):
        return run, []
    first, *rest = plan(request)
    steps = [[message.task for message in step] for step in rest]
    new = runs.insert().values(key=key, request=text, steps=steps, state="running", created=now())
    run = db.execute(new.values(described(request)).returning(runs.c.id)).scalar_one()
    return run, [message(run=run) for message in first]


def enqueue(db: sa.Connection, messages: Sequence[Message], *, apart: bool = False) -> list[Job]:
    """A live batch joins a like one that is waiting: a lone article waits for nothing, and
    batches grow wherever the workers fall behind."""
    found = []
    for message in messages:
        content = message.model_dump(mode="json")
        size, takes = len(content.get("revisions", ())), None
        if content.get("live") and not apart:
            takes = fingerprint(message.task, content | {"revisions": ()})
            wanted = {"its_run": message.run, "alike": takes, "room": LIVE_BATCH - size}
            if host := db.execute(_WITH_ROOM, wanted).first():
                both = list(dict.fromkeys(host.message["revisions"] + content["revisions"]))
                _set(db, host.id, message=content | {"revisions": both}, size=len(both))
                continue
        row = {"run": message.run, "task": message.task, "queue": message.queue, "message": content}
        row |= {"size": size, "takes": takes, "created": now(), "due": now() + UNCLAIMED}
        found.append(Job(db.execute(_NEW, row).scalar_one(), message))
    return found


# Every live article runs these at each stage, and building a statement costs more than running it.
_BY_ID = jobs.update().where(jobs.c.id == sa.bindparam("job"))
_CLAIM = (
    _BY_ID.filter_by(run=sa.bindparam("its_run"), task=sa.bindparam("its_task"), state="waiting")
    .values(state="running", attempt=jobs.c.attempt + 1, takes=None)
    .returning(jobs.c.attempt, jobs.c.message)
)
_WHILE_HELD = _BY_ID.filter_by(attempt=sa.bindparam("its_attempt"), state="running")
_WHILE_OPEN = _BY_ID.where(OPEN)
_NEW = jobs.insert().values(state="waiting", attempt=0, failures=0).returning(jobs.c.id)
_WITH_ROOM = (
    sa.select(jobs.c.id, jobs.c.message)
    .filter_by(run=sa.bindparam("its_run"), state="waiting", takes=sa.bindparam("alike"))
    .where(jobs.c.size <= sa.bindparam("room"))
    .order_by(jobs.c.id.desc())
    .limit(1)
)
_STEPS = sa.select(runs.c.steps).filter_by(id=sa.bindparam("run"), state="running")


def _holder(lease: Lease) -> dict[str, Any]:
    return {"job": lease.job, "its_attempt": lease.attempt}


def _dead(ids: Sequence[int]) -> sa.ColumnElement[bool]:
    return (jobs.c.state == "dead") & (jobs.c.id.in_(ids) if ids else sa.true())


def _set(db: sa.Connection, job: int, **values: object) -> None:
    db.execute(_WHILE_OPEN, values | {"job": job})


def _job(row: Any) -> Job:
    return Job(row.id, MESSAGES[row.task].model_validate(row.message))


def _is_running(db: sa.Connection, run: int) -> bool:
    return db.execute(_STEPS, {"run": run}).first() is not None


def _advance(db: sa.Connection, run: int) -> list[Job]:
    """Start the run's next step, if no job of this one is open."""
    steps = db.scalar(_STEPS, {"run": run})
    if steps is None or db.scalar(sa.select(sa.exists().where(jobs.c.run == run, OPEN))):
        return []
    state = "running" if steps else "done"
    db.execute(runs.update().filter_by(id=run).values(steps=steps[1:], state=state))
    return enqueue(db, [MESSAGES[task](run=run) for step in steps[:1] for task in step])


def _fail(db: sa.Connection, row: Any, error: str) -> list[Job]:
    job = _job(row)
    _set(db, job.id, failures=row.failures + 1, error=error)
    if halves := job.message.halves():
        _set(db, job.id, state="split", finished=now())
        return enqueue(db, halves, apart=True)
    if row.failures + 1 < MAX_FAILURES:
        _set(db, job.id, state="waiting", due=now() + UNCLAIMED)
        return [job]
    count = sa.select(sa.func.count()).where(jobs.c.run == row.run, _dead(()))
    has_room = db.execute(count).scalar_one() < MAX_DEAD_ARTICLES
    is_study = _is_running(db, row.run)
    if not (is_study or has_room or _worked_since(db, row)):
        _set(db, job.id, state="waiting", due=now() + POSTPONED)
        return []
    if not is_study or (has_room and isinstance(job.message, Batch)):
        _set(db, job.id, state="dead", finished=now())
        return _advance(db, row.run)
    error = f"Job {job.id}, {row.task} {job.message}, keeps failing: {error}"
    return _abort(db, job.id, row.run, "failed", error)


def _worked_since(db: sa.Connection, row: Any) -> bool:
    """Whether its stage has succeeded on other articles, which puts the fault in this one."""
    done = sa.select(jobs.c.id).filter_by(state="done", task=row.task)
    return db.execute(done.where(jobs.c.finished >= row.created).limit(1)).first() is not None


def _abort(db: sa.Connection, job: int, run: int, state: str, error: str) -> list[Job]:
    if state == "failed":  # a refusal is for the user to mend, and is no dead letter
        _set(db, job, state="dead", finished=now(), error=error)
    rest = jobs.update().where(jobs.c.run == run, OPEN)
    db.execute(rest.values(state="dropped", finished=now()))
    db.execute(runs.update().filter_by(id=run, state="running").values(state=state, error=error))
    # An import's articles wait for their collection's first fit, and now go on without it.
    profiles = db.scalars(sa.select(collections.c.profile).filter_by(fit=run))
    return enqueue(db, [CatchUp(run=profile) for profile in profiles.all()])
