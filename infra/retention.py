"""What is deleted as it ages. Articles, their history and their announcements never are."""

import re
from datetime import timedelta

import sqlalchemy as sa

from nia.infra.database import Database, now
from nia.infra.schema import (
    assignments,
    collections,
    jobs,
    matches,
    members,
    pins,
    products,
    rejects,
    runs,
    standing,
)
from nia.infra.store import Store

STREAM_JOBS = timedelta(hours=1)
STUDY_JOBS = timedelta(days=7)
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
        db.execute(rejects.delete().where(rejects.c.received < now() - REJECTS))


def forget_superseded(store: Store) -> None:
    """Delete the results that only a standing study's earlier runs use.

    Each run has a corpus of its own, so without this the store would grow with every tick.
    """
    in_use = sa.union(sa.select(standing.c.finished), sa.select(collections.c.profile))
    old = sa.select(runs.c.id).where(runs.c.state == "superseded", runs.c.id.not_in(in_use))
    if not store.values(old):
        return
    with store.database.transaction() as db:
        if db.scalar(sa.select(runs.c.id).filter_by(state="running")):
            return  # it may have found a result that it has not pinned yet
        values = sa.select(pins.c.value)
        per_run = pins.c.name.in_(("corpus", "terms", "topics", "about", "set_aside.news", *_FILES))
        unused = _keys(db, values.where(pins.c.run.in_(old), per_run))
        unused -= _keys(db, values.where(pins.c.run.not_in(old)))
        unused -= _keys(db, sa.select(collections.c.model))
        theirs = products.c.key.in_(unused)
        unused |= _keys(db, sa.select(products.c.value).where(theirs))
        unused -= _keys(db, sa.select(products.c.value).where(~theirs))
        unused -= _keys(db, sa.select(runs.c.request).where(runs.c.id.not_in(old)))
        for table in (members, matches, assignments, products):
            db.execute(table.delete().where(table.c.key.in_(unused)))
        for table in (pins, jobs):
            db.execute(table.delete().where(table.c.run.in_(old)))
        db.execute(runs.update().where(runs.c.id.in_(old)).values(state="forgotten"))
        for key in unused:
            if len(key) == 64:
                store.artefacts.files.delete(key)


_FILES = ("events", "panel", "fit", "windows", "curve", "outputs")


def _keys(db: sa.Connection, query: sa.Executable) -> set[str]:
    """The fingerprints and the artefacts that these values name."""
    return set(re.findall(r"\b[0-9a-f]{24}(?:[0-9a-f]{40})?\b", str(db.scalars(query).all())))
