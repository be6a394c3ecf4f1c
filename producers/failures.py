"""`nia jobs`: what failed or was set aside, and trying it again."""

from collections.abc import Sequence

import sqlalchemy as sa
from rich.table import Column

from nia.contracts.errors import InputError
from nia.contracts.status import FailedJob, Failures, SetAside
from nia.infra.broker import Broker
from nia.infra.deployment import running_broker
from nia.infra.schema import articles, jobs, rejects, runs
from nia.infra.store import Store, configured_store
from nia.producers.terminal import console, printable, table

SHOWN = 30


def gather(store: Store, limit: int | None, offset: int = 0) -> Failures:
    """Newest first."""
    failed = sa.select(jobs, runs.c.state.label("run_state")).join_from(jobs, runs)
    failed = failed.where(jobs.c.state.in_(("dead", "waiting")), jobs.c.error.is_not(None))
    aside = rejects.select().order_by(rejects.c.received.desc()).limit(limit).offset(offset)
    ids = sa.select(articles.c.id).order_by("id")
    return Failures(
        jobs=[
            FailedJob(
                **{name: getattr(job, name) for name in ("id", "task", "state", "error")},
                collection=store.run(job.run).collection if job.run_state == "profile" else None,
                articles=store.values(
                    ids.where(articles.c.revision.in_(job.message.get("revisions", ())))
                ),
            )
            for job in store.database.rows(
                failed.order_by(jobs.c.id.desc()).limit(limit).offset(offset)
            )
        ],
        set_aside=[
            SetAside(
                **{name: getattr(row, name) for name in ("source", "received", "reason")},
                message=row.message.decode(errors="backslashreplace"),
            )
            for row in store.database.rows(aside)
        ],
    )


def show(failures: Failures) -> None:
    failed = table("Job", "Task", "State", *(Column(n, overflow="fold") for n in ("On", "Error")))
    for job in failures.jobs:
        on = job.articles[0] if len(job.articles) == 1 else f"{len(job.articles)} articles"
        on = ": ".join(filter(None, (job.collection, on if job.articles else "")))
        failed.add_row(str(job.id), job.task, job.state, printable(on), printable(job.error))
    aside = table("Set aside (UTC)", "From", "Reason", Column("Message", overflow="fold"))
    for row in failures.set_aside:
        texts = printable(row.reason), printable(row.message[:100])
        aside.add_row(f"{row.received:%Y-%m-%d %H:%M:%S}", row.source, *texts)
    for rows in (failed, aside):
        if rows.row_count:
            console().print(rows)
    if SHOWN in (failed.row_count, aside.row_count):
        print(f"These are the newest {SHOWN}. `nia jobs --json` has all of them, in full.")
    if failures.jobs:
        print("`nia jobs retry` tries the dead ones again.")
    else:
        print("No job has failed.")


def retry(ids: Sequence[int]) -> str:
    store = _holding(ids)
    revived, url = store.ledger.retry(*ids), running_broker()
    if url:
        Broker(url).publish(revived)
    later = " They run once `nia up` does." if revived and not url else ""
    return f"Jobs to try again: {len(revived):,}.{later}"


def drop(ids: Sequence[int]) -> str:
    return f"Jobs dropped: {_holding(ids).ledger.drop(*ids):,}."


def _holding(ids: Sequence[int]) -> Store:
    store = configured_store()
    if others := set(ids) - set(store.values(sa.select(jobs.c.id).filter_by(state="dead"))):
        raise InputError(f"There is no dead job {min(others)}. `nia jobs` lists them.")
    return store
