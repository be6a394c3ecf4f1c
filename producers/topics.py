"""The commands on a collection's topics. Each waits for its work."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from nia.contracts.api import Topic
from nia.contracts.errors import RunError
from nia.contracts.stream import collection_name
from nia.contracts.topics import ModelVersion
from nia.infra import collection
from nia.infra.store import Store, configured_store
from nia.producers import curating
from nia.producers.client import outputs_of, session
from nia.producers.curating import Asking
from nia.producers.importing import catch_up, last_job
from nia.producers.outputs import prepare
from nia.producers.session import Session, Watcher

if TYPE_CHECKING:
    import pandas as pd


def changed(name: str, asking: Asking, watch: Watcher | None = None) -> list[ModelVersion]:
    """Make the change, and wait until the articles have caught up. Gives any version it made."""
    with session() as work:
        since, before = last_job(work), len(history(name, work.store))
        _done(work, name, asking, watch)
        if catch_up(work, collection_name(name), since, watch):
            raise RunError("Some jobs failed. See `nia jobs`.")
        return history(name, work.store)[before:]


def reported(
    name: str, asking: Asking, out: Path | None, watch: Watcher | None = None
) -> dict[str, bytes]:
    prepare([out / "report.html"] if out else [], [])
    with session() as work:
        return outputs_of(_done(work, name, asking, watch), work.store, out)


def listed(name: str, search: str = "") -> list[Topic]:
    store = configured_store()
    return curating.listed(store, collection.read(store.database, collection_name(name)), search)


def history(name: str, store: Store | None = None) -> list[ModelVersion]:
    with (store or configured_store()).database.connect() as db:
        return collection.history(db, collection.existing(db, collection_name(name)).name)


def table(files: Mapping[str, bytes], name: str) -> pd.DataFrame:
    from nia.infra.tables.writer import read_back

    return read_back(files[f"{name}.csv"], dtype="str")


def _done(work: Session, name: str, asking: Asking, watch: Watcher | None) -> int:
    work.wait()
    run, jobs = curating.start(work.store, name, asking)
    work.broker.publish(jobs)
    work.complete(run, watch)
    return run
