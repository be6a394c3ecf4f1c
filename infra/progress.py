"""How far a run's jobs have got."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from nia.contracts.messages import MESSAGES
from nia.infra.database import Database, now
from nia.infra.ledger import OPEN
from nia.infra.schema import jobs


class StageProgress(NamedTuple):
    stage: str
    closed: int
    total: int
    seconds: float


def progress(database: Database, which: sa.ColumnElement[bool]) -> list[StageProgress]:
    """Each stage's jobs so far, and the time during which one of them was running."""
    query = sa.select(jobs.c.task, OPEN, jobs.c.started, jobs.c.finished).where(which)
    stages: dict[str, StageProgress] = {}
    counted_to: dict[str, datetime] = {}
    for task, is_open, started, finished in database.rows(
        query.order_by(jobs.c.started.nulls_last())
    ):
        stage = MESSAGES[task].stage
        _, closed, total, seconds = stages.get(stage, (stage, 0, 0, 0.0))
        if started:
            start = max(started, counted_to.get(stage, started))
            counted_to[stage] = max(start, finished or now())
            seconds += (counted_to[stage] - start).total_seconds()
        stages[stage] = StageProgress(stage, closed + (not is_open), total + 1, seconds)
    return list(stages.values())
