"""What is deleted as it ages. Articles, their history and their announcements never are."""

from datetime import timedelta

import sqlalchemy as sa

from nia.infra.database import Database, now
from nia.infra.schema import jobs, rejects, runs

STREAM_JOBS = timedelta(hours=1)
STUDY_JOBS = timedelta(days=7)
FUNNELS = timedelta(days=1)
"""A form asks for one at each change, and each may have its own set of articles."""
REJECTS = timedelta(days=30)
JOBS_AT_ONCE = 20_000


def trim(database: Database) -> None:
    """A dead letter stays until it is retried or dropped, and so does what its retry needs."""
    its_run = sa.select(runs.c.state).where(runs.c.id == jobs.c.run).scalar_subquery()
    halted = jobs.alias()
    can_resume = sa.exists().where(halted.c.run == jobs.c.run, halted.c.state == "dead")
    ended = (its_run != "running") & ~can_resume & (jobs.c.finished < now() - STUDY_JOBS)
    old = sa.select(jobs.c.id).where(
        jobs.c.state.in_(("done", "split", "dropped")),
        jobs.c.finished < now() - STREAM_JOBS,
        (its_run == "profile") | ended,
    )
    ids = [row.id for row in database.rows(old.limit(JOBS_AT_ONCE))]
    with database.transaction() as db:
        db.execute(jobs.delete().where(jobs.c.id.in_(ids)))
        stale = runs.update().where(runs.c.kind == "funnel", runs.c.created < now() - FUNNELS)
        db.execute(stale.where(runs.c.state != "running").values(state="superseded"))
        db.execute(rejects.delete().where(rejects.c.received < now() - REJECTS))
