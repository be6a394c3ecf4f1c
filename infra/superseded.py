"""Delete what only a standing study's, a fit's or a funnel's earlier runs use.

Requests, pins, jobs and products name each other and the artefacts by hashes. What the superseded
runs reach through those, and nothing else does, can go.
"""

import re
from collections.abc import Iterable

import sqlalchemy as sa

from nia.infra import schema
from nia.infra.ledger import UNRESOLVED
from nia.infra.schema import jobs, pins, products, runs, standing
from nia.infra.store import Store

_KEY = re.compile(r"\b[0-9a-f]{24}(?:[0-9a-f]{40})?\b")  # a fingerprint, or an artefact's SHA-256
_CACHED = ("companies", "sectors", "set_aside.companies")  # by workers, for as long as they live
_LAST_AND_BUSY = sa.select(
    sa.func.max(runs.c.id), sa.func.count().filter(runs.c.state == "running")
)


def forget_superseded(store: Store) -> None:
    """Not while a run is going, which may have found a result that it has not pinned yet."""
    current = sa.select(standing.c.finished)
    old = store.values(
        sa.select(runs.c.id).where(runs.c.state == "superseded", runs.c.id.not_in(current))
    )
    if not old:
        return
    (before,) = store.database.rows(_LAST_AND_BUSY)
    if before[1]:
        return
    named = {key: _keys([value]) for key, value in store.database.rows(products.select())}

    def reached(*queries: sa.Executable) -> set[str]:
        found = fresh = _keys(map(store.values, queries))
        while fresh := set().union(*(named.get(key, ()) for key in fresh)) - found:
            found = found | fresh
        return found

    requests, values = sa.select(runs.c.request), sa.select(pins.c.value)
    unused = reached(requests.where(runs.c.id.in_(old)), values.where(pins.c.run.in_(old)))
    unused -= reached(
        requests.where(runs.c.id.not_in(old)),
        values.where(pins.c.run.not_in(old) | pins.c.name.in_(_CACHED)),
        sa.select(schema.model_versions.c.record),
        sa.select(schema.uploads.c.key),
        sa.select(jobs.c.message).where(UNRESOLVED),
    )
    stale = unused | {key for key, its in named.items() if its & unused}
    with store.database.transaction() as db:
        if db.execute(_LAST_AND_BUSY).one() != before:
            return
        db.execute(products.delete().where(products.c.key.in_(stale)))
        for table in (schema.file_rows, schema.members, schema.matches, schema.assignments):
            db.execute(table.delete().where(table.c.key.in_(unused)))
        for table in (pins, jobs):
            db.execute(table.delete().where(table.c.run.in_(old)))
        db.execute(runs.delete().where(runs.c.id.in_(old)))
    for key in unused:
        if len(key) == 64:
            store.artefacts.files.delete(key)


def _keys(values: Iterable[object]) -> set[str]:
    return {key for value in values for key in _KEY.findall(str(value))}
