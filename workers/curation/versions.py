"""A collection's history of topic models."""

from typing import Any

import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.messages import CatchUp, Message
from nia.contracts.topics import ModelVersion, NewTopic
from nia.infra import collection
from nia.infra.database import now
from nia.infra.ledger import Outcome
from nia.infra.schema import assignments, collections, model_versions, pins, runs
from nia.infra.store import Run, Store, records

ASSIGNED = 3
"""An older version's assignments are deleted, and are made again if it is ever brought back."""


def history(run: Run, store: Store) -> list[ModelVersion]:
    with store.database.connect() as db:
        return collection.history(db, run.collection)


def key_of(name: str, product: dict[str, Any]) -> str:
    return fingerprint("curated", name, sorted(product.items()))


def adopted(
    job: Message, store: Store, past: list[ModelVersion], product: dict[str, Any], **said: Any
) -> Outcome:
    """Make it the collection's model. `said` are its version's `change`, `method` and `through`."""
    name = store.run(job.run).collection
    key = key_of(name, product)
    table = store.artefacts.get_frame(product["table"])
    seen = {-1} | {topic.topic for version in past for topic in version.new}
    before = store.product(past[-1].model)["ids"] if past else ()
    version = ModelVersion(
        collection=name,
        version=len(past) + 1,
        created=now(),
        model=key,
        topics=len(product["ids"]),
        new=[NewTopic(**row) for row in records(table[~table["topic"].isin(seen)])],
        retired=sorted(set(before) - set(product["ids"])),
        **said,
    )

    def adopt(db: sa.Connection) -> Outcome:
        if collection.history(db, name, last=1) != past[-1:]:  # another change came first
            return Outcome(jobs=[job])
        stands = {"model", "method", "through"}
        if not past or past[-1].model_dump(include=stands) != version.model_dump(include=stands):
            record = version.model_dump_json()
            db.execute(model_versions.insert().values(collection=name, record=record))
            db.execute(collections.update().filter_by(name=name).values(model=key))
            _prune(db, [one.model for one in (*past, version)])
        return Outcome(jobs=[CatchUp(run=collection.existing(db, name).run)])

    return Outcome(products={key: product}, change=adopt)


def _prune(db: sa.Connection, models: list[str]) -> None:
    """But for those of a study that is running, or that `nia jobs retry` may resume."""
    pinned = sa.select(pins.c.value).join_from(pins, runs).where(pins.c.name == "topics")
    needed = {
        *models[-ASSIGNED:],
        *db.scalars(pinned.where(runs.c.state.in_(("running", "failed")))),
    }
    db.execute(assignments.delete().where(assignments.c.key.in_(set(models) - needed)))
