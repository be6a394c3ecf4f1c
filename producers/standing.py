"""Standing studies. The timer reads a study's files again, since no worker opens a user's path."""

import logging
import re
from datetime import timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from nia.contracts.errors import InputError
from nia.contracts.requests import StudyRequest
from nia.infra.broker import Broker
from nia.infra.database import now
from nia.infra.logs import redact
from nia.infra.schema import runs, standing
from nia.infra.store import Store, configured_store
from nia.infra.superseded import forget_superseded
from nia.producers import client, service
from nia.producers.client import Result
from nia.producers.session import Watcher
from nia.producers.study_file import read_study

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
log = logging.getLogger(__name__)


def seconds_in(text: str) -> int:
    unit = r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)"
    if not (found := re.fullmatch(rf"([1-9]\d{{0,3}}) *{unit}", text.strip().lower())):
        raise InputError(f"--every {text}: write a number and a unit, like 30s, 15m, 2h or 1d.")
    return int(found[1]) * UNITS[found[2][0]]


def add(name: str, path: Path, out: Path, seconds: int, watch: Watcher | None = None) -> Result:
    """Adding a file again changes its timer."""
    study, path, out = read_study(path), path.absolute(), out.absolute()
    with client.session() as work:
        for other in work.store.database.rows(standing.select()):
            if other.path != str(path) if other.name == name else other.out == str(out):
                raise InputError(
                    f"The standing study {other.name} ({other.path}) has this name or this "
                    "folder. Give another --name and --out, or remove it."
                )
        run = work.submit(client.request_for(study, path, out, work.store, ongoing=True))
        work.complete(run, watch)
        result = client.result_of(run, work.store, out)
        row = {"name": name, "path": str(path), "out": str(out), "seconds": seconds}
        row |= {"due": now() + timedelta(seconds=seconds)} | _finding(work.store, run)
        with work.store.database.transaction() as db:
            _forget(db, name)
            db.execute(standing.insert(), row)
    return result


def remove(name: str) -> None:
    with configured_store().database.transaction() as db:
        if not _forget(db, name):
            raise InputError(f"There is no standing study {name!r}. See `nia standing list`.")


def serve() -> None:
    store, broker = service.connected("timer")
    service.repeat(lambda: tick(store, broker))


def tick(store: Store, broker: Broker) -> float:
    """Collect the run that has ended, or start the one that is most overdue: one at a time."""
    first = standing.select().order_by(standing.c.running.nulls_last(), standing.c.due).limit(1)
    row = next(iter(store.database.rows(first)), None)
    if not (row and row.running):
        forget_superseded(store)
    if row and (row.running or row.due <= now()):
        try:
            if row.running:
                _collect(row, store)
            else:
                _start(row, store, broker)
        except Exception as error:  # whatever one study meets, the others go on
            _failed(store, row, str(error))
    return 0.25


def _failed(store: Store, row: Any, error: str | None) -> None:
    log.error("standing study failed", extra={"study": row.name, "error": error})
    _update(store, row, row.running, running=None, error=redact(error or ""))


def _start(row: Any, store: Store, broker: Broker) -> None:
    path = Path(row.path)
    request = client.request_for(read_study(path), path, Path(row.out), store, ongoing=True)
    if _is_current(request, row.finished, store):
        _update(store, row, None, error=None)
        return
    run, first = store.ledger.submit(request)
    _update(store, row, None, running=run)
    broker.publish(first)


def _is_current(request: StudyRequest, finished: int, store: Store) -> bool:
    """Yahoo has new prices each day."""
    (created,) = store.values(sa.select(runs.c.created).filter_by(id=finished))
    is_stale = request.study.market.from_yahoo and created.date() < now().date()
    return request == store.run(finished).request and not is_stale


def _collect(row: Any, store: Store) -> None:
    state, error = store.ledger.state(row.running)
    if state == "done":
        client.result_of(row.running, store, Path(row.out))
        _update(store, row, row.finished, running=None, error=None, **_finding(store, row.running))
        log.info("standing study done", extra={"study": row.name, "run": row.running})
    elif state != "running":
        _failed(store, row, error)


def _finding(store: Store, run: int) -> dict[str, Any]:
    ended = store.run(run)
    return {
        "finished": run,
        "collection": ended.collection or None,
        "precedent": ended.pins["precedent"],
    }


def _update(store: Store, row: Any, superseded: int | None, **values: object) -> None:
    """Unless the study was removed, or added again, meanwhile."""
    same = standing.update().filter_by(name=row.name, finished=row.finished)
    with store.database.transaction() as db:
        db.execute(same.values(due=now() + timedelta(seconds=row.seconds), **values))
        db.execute(runs.update().filter_by(id=superseded).values(state="superseded"))


def _forget(db: sa.Connection, name: str) -> bool:
    run = db.scalar(standing.delete().filter_by(name=name).returning(standing.c.finished))
    db.execute(runs.update().filter_by(id=run).values(state="superseded"))
    return run is not None
