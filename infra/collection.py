"""A collection's settings, and the jobs that enrich its articles by them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import Message
from nia.contracts.pipeline import chain
from nia.contracts.requests import Snapshot, StudyRequest, parsed_request
from nia.contracts.results import Precedent
from nia.contracts.study import News, Study, Topics
from nia.contracts.topics import Method, ModelVersion
from nia.infra.database import Database, now
from nia.infra.ledger import LIVE_BATCH, open_run
from nia.infra.schema import collections, entries, model_versions, runs, standing

_SETTINGS = (
    sa.select(*collections.c["profile", "model", "size", "size_at_fit", "fit"], runs.c.request)
    .join_from(collections, runs)
    .where(collections.c.name == sa.bindparam("name"))
)
_PRECEDENTS = sa.select(standing.c.precedent).filter_by(collection=sa.bindparam("name"))
_precedent = lru_cache(256)(Precedent.model_validate_json)


@dataclass(frozen=True)
class Collection:
    name: str
    run: int
    profile: StudyRequest
    model: str | None
    size: int
    size_at_fit: int
    fit: int | None
    precedents: list[Precedent]

    @property
    def settings(self) -> str:
        """An article that was enriched under other settings has to catch up."""
        return f"{self.run} {self.model}"

    def enriching(self, revisions: Sequence[int], *, live: bool) -> list[Message]:
        has_studies = live and bool(self.precedents)
        first, *rest = chain(self.profile, has_model=bool(self.model), has_studies=has_studies)
        return first.covering(
            self.run,
            list(dict.fromkeys(revisions)),
            LIVE_BATCH,
            live=live,
            then=[stage.task for stage in rest],
            pins={"topics": self.model} if self.model else {},
        )

    def request(self, db: sa.Connection, purpose: str, **changes: Any) -> StudyRequest:
        """For work on its topics. `changes` are to the profile's sections."""
        snapshot = self.snapshot(db)
        if purpose in ("fit", "compare"):
            snapshot = snapshot.model_copy(update={"model": None})
        study = self.profile.study.model_copy(update=changes)
        return self.profile.model_copy(
            update={"study": study, "snapshot": snapshot, "purpose": purpose}
        )

    def start_fit(self, db: sa.Connection, request: StudyRequest) -> tuple[int, list[Message]]:
        run, first = open_run(db, request)
        # What only the last fit used, such as its counts of terms, can now be deleted.
        db.execute(runs.update().filter_by(id=self.fit, state="done").values(state="superseded"))
        db.execute(
            collections.update().filter_by(name=self.name).values(fit=run, size_at_fit=self.size)
        )
        return run, first

    def due_fit(self, db: sa.Connection) -> list[Message]:
        """Start the first fit once there is enough news, or a refit when one is due."""
        live = self.profile.study.live
        if not live.topics or self.size < live.fit_after or self.size == self.size_at_fit:
            return []
        is_first = self.size_at_fit < live.fit_after or (
            not self.model and self.size >= 2 * self.size_at_fit
        )
        if not (is_first or live.refit_days):
            return []
        last = db.execute(sa.select(runs.c.state, runs.c.created).filter_by(id=self.fit)).first()
        wait = timedelta(days=0 if is_first else live.refit_days or 0)
        if last and (last.state == "running" or now() < last.created + wait):
            return []
        if any(version.through for version in history(db, self.name, last=1)):  # it is frozen
            return []
        topics = Topics(**dict(self.method(db)))
        return self.start_fit(db, self.request(db, "fit", topics=topics))[1]

    def method(self, db: sa.Connection) -> Method:
        """That of its model; or, before it has one, of its profile."""
        versions = history(db, self.name, last=1)
        return versions[0].method if versions else (self.profile.study.topics or Topics()).settings

    def snapshot(self, db: sa.Connection) -> Snapshot:
        last = db.scalar(sa.select(sa.func.max(entries.c.id)).filter_by(collection=self.name))
        return Snapshot(through=last or 0, model=self.model)


def find(db: sa.Connection, name: str) -> Collection | None:
    if not (row := db.execute(_SETTINGS, {"name": name}).first()):
        return None
    profile = parsed_request(row.request)
    model = row.model if profile.study.live.topics else None
    precedents = list(map(_precedent, db.scalars(_PRECEDENTS, {"name": name})))
    return Collection(
        name, row.profile, profile, model, row.size, row.size_at_fit or 0, row.fit, precedents
    )


def existing(db: sa.Connection, name: str) -> Collection:
    if found := find(db, name):
        return found
    names = db.scalars(sa.select(collections.c.name).order_by("name").limit(20)).all()
    raise InputError(
        f"There is no collection named {name!r}. "
        + (f"There are: {', '.join(names)}." if names else "`nia import` or a push creates one.")
    )


def read(database: Database, name: str) -> Collection:
    """`existing`, outside any transaction."""
    with database.connect() as db:
        return existing(db, name)


def history(db: sa.Connection, name: str, last: int | None = None) -> list[ModelVersion]:
    """Its topic models, oldest first."""
    records = sa.select(model_versions.c.record).filter_by(collection=name)
    found = db.scalars(records.order_by(model_versions.c.id.desc()).limit(last))
    return list(map(ModelVersion.model_validate_json, found))[::-1]


def default_profile(name: str) -> StudyRequest:
    return StudyRequest(study=Study(news=News(collection=name)))


def opened(db: sa.Connection, name: str, profile: StudyRequest | None = None) -> Collection:
    """The collection, created if need be, and with `profile` if one is given."""
    found = find(db, name)
    if found and profile in (None, found.profile):
        return found
    text = (profile or default_profile(name)).model_dump_json(by_alias=True)
    new = runs.insert().values(
        key=fingerprint(text), request=text, steps=[], state="profile", created=now()
    )
    run = db.scalar(new.returning(runs.c.id))
    if found:
        db.execute(collections.update().filter_by(name=name).values(profile=run))
    else:
        db.execute(collections.insert().values(name=name, profile=run, size=0))
    return existing(db, name)


def as_first_told(name: str, through: int) -> sa.ColumnElement[bool]:
    """Each article's first entry, whatever was corrected or retracted since."""
    return (entries.c.collection == name) & (entries.c.id <= through) & (entries.c.edition == 1)


def held(
    name: str, through: int | None = None, *, by_revision: bool = False
) -> sa.ColumnElement[bool]:
    """The entries that are a collection's articles: now, or once it had that entry.

    `by_revision` makes the database use the index of revisions, and not that of collections.
    """
    own = entries.c.collection + "" if by_revision else entries.c.collection
    latest: sa.ColumnElement[bool] = entries.c.superseded_by.is_(None)
    if through is not None:
        latest = (entries.c.id <= through) & (latest | (entries.c.superseded_by > through))
    return (own == name) & (entries.c.kind != "retraction") & latest
