"""The state of the queues, the stages and the feeds, from the store."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from nia.contracts.messages import MESSAGES, QUEUES
from nia.contracts.status import Feed, Latency, QueueState, StandingState, Status
from nia.infra import announcements
from nia.infra.database import Database, now
from nia.infra.ledger import OPEN
from nia.infra.schema import collections, jobs, rejects, standing

RECENT = timedelta(minutes=5)
LIVE = jobs.c.queue.in_(("cpu.live", "gpu.live"))
BACKLOG = sa.select(sa.func.coalesce(sa.func.sum(jobs.c.size), 0)).where(OPEN, LIVE)
"""Pushed articles that are not announced yet."""


def status(database: Database) -> Status:
    with database.connect() as db:
        dead = sa.select(sa.func.count()).where(jobs.c.state == "dead")
        return Status(
            queues={queue: _queue(db, queue) for queue in QUEUES},
            backlog=db.execute(BACKLOG).scalar_one(),
            sequence=db.execute(announcements.LAST).scalar_one(),
            dead_letters=db.execute(dead).scalar_one(),
            set_aside=db.execute(sa.select(sa.func.count()).select_from(rejects)).scalar_one(),
            latency=_latency(db),
            collections={
                row.name: Feed(
                    articles=row.size, topic_model=row.model, silent_seconds=_age(row.last_push)
                )
                for row in db.execute(collections.select().order_by("name"))
            },
            standing={
                row.name: StandingState(path=row.path, seconds=row.seconds, error=row.error)
                for row in db.execute(standing.select().order_by("name"))
            },
        )


def _queue(db: sa.Connection, queue: str) -> QueueState:
    waiting, running, oldest = db.execute(
        sa.select(
            sa.func.count().filter(jobs.c.state == "waiting"),
            sa.func.count().filter(jobs.c.state == "running"),
            sa.func.min(jobs.c.created),
        ).where(OPEN, jobs.c.queue == queue)
    ).one()
    return QueueState(waiting=waiting, running=running, oldest_seconds=_age(oldest) or 0)


def _latency(db: sa.Connection) -> list[Latency]:
    recent = sa.select(*jobs.c["task", "queue", "created", "finished"]).filter_by(state="done")
    found: dict[Any, list[float]] = defaultdict(list)
    for task, queue, created, finished in db.execute(
        recent.where(jobs.c.finished > now() - RECENT)
    ):
        found[MESSAGES[task].stage, queue].append(round((finished - created).total_seconds(), 4))
    return [
        Latency(
            stage=stage,
            queue=queue,
            jobs=len(times),
            median=sorted(times)[len(times) // 2],
            p99=sorted(times)[len(times) * 99 // 100],
        )
        for (stage, queue), times in sorted(found.items())
    ]


def _age(time: datetime | None) -> float | None:
    return round((now() - time).total_seconds(), 1) if time else None
