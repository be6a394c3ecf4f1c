"""An import into a collection, followed until its articles are enriched."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from nia.contracts.errors import InputError, RunError
from nia.contracts.exposure import Exposure
from nia.contracts.requests import ImportRequest, StudyRequest
from nia.contracts.sentiment import BUILT_IN
from nia.contracts.stream import collection_name
from nia.contracts.study import Market, News, Profile, Sentiment, Study, Topics
from nia.infra import collection
from nia.infra.database import Database
from nia.infra.ledger import IS_POSTPONED, OPEN
from nia.infra.monitor import LIVE
from nia.infra.schema import jobs
from nia.producers.client import session
from nia.producers.session import Session, Watcher
from nia.producers.study_file import read_sections, study_request
from nia.producers.uploads import Files, Folder, upload

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Imported:
    collection: str
    size: int
    counts: Counter[str]
    set_aside: list[tuple[str, int, str]]
    """The file, the row and the reason."""
    dead: int


def import_files(
    files: Sequence[Path], name: str, profile: Path | None = None, watch: Watcher | None = None
) -> Imported:
    name = collection_name(name)
    if not (files or profile):
        raise InputError("Name the files to import, or give a --profile.")
    sections = read_sections(profile, Profile) if profile else None
    with session() as work:
        store = work.store
        home = Folder(profile.parent if profile else Path(), store.artefacts)
        settings = profile_of(name, sections, home, store.database)
        news = tuple(upload(file, str(file), store.artefacts) for file in dict.fromkeys(files))
        since = last_job(work)
        request = ImportRequest.model_validate(dict(settings) | {"news": news})
        totals = work.complete(work.submit(request), watch)["imported"]
        dead = catch_up(work, name, since, watch)
        size = collection.read(store.database, name).size
    return Imported(name, size, Counter(totals["counts"]), totals["set_aside"], dead)


def profile_of(name: str, given: Profile | None, files: Files, database: Database) -> StudyRequest:
    """Just what bears on enrichment, so that a change to the rest is no change of profile."""
    if not given:
        with database.connect() as db:
            found = collection.find(db, name)
        return found.profile if found else collection.default_profile(name)
    tone, theme = given.sentiment or Sentiment(), None
    if given.exposure and given.exposure.dictionary:
        if given.exposure.measure == "flynn-sastry":
            raise InputError(
                "[exposure] flynn-sastry needs a whole corpus, and cannot score a feed."
            )
        theme = Exposure(
            **given.exposure.model_dump(include={"dictionary", "measure", "tone_words"})
        )
    study = Study(
        news=News(collection=name, timezone=given.news.timezone if given.news else None),
        topics=Topics(**dict(given.topics.settings)) if given.topics else None,
        entities=given.entities,
        sentiment=Sentiment(model=tone.model, labels=tone.labels)
        if tone.model != BUILT_IN
        else None,
        exposure=theme,
        market=Market(exchange=given.market.exchange),
        live=given.live,
    )
    return study_request(study, files)


def last_job(work: Session) -> int:
    return int(work.store.values(sa.select(sa.func.max(jobs.c.id)))[0] or 0)


def catch_up(work: Session, name: str, since: int, watch: Watcher | None) -> int:
    """Wait for the collection's fit and its bulk jobs. Counts those after `since` that are dead."""
    database = work.store.database
    found = collection.read(database, name)
    runs = [found.run, *filter(None, [found.fit])]
    bulk = jobs.c.run.in_(runs) & ~LIVE

    def is_done() -> bool:
        waiting = database.rows(sa.select(jobs.c.error, IS_POSTPONED).where(bulk, OPEN))
        if postponed := [error for error, is_postponed in waiting if is_postponed]:
            raise RunError(f"The articles are stored, but not enriched. {postponed[0]}")
        return not waiting

    work.follow(runs, bulk & ((jobs.c.id > since) | OPEN), is_done, watch)
    started = sa.select(jobs.c.id).where(jobs.c.run == found.fit, jobs.c.id > since)
    if work.store.values(started) and (problem := work.store.ledger.state(found.fit or 0)[1]):
        log.warning("No topic model was fitted. %s", problem)
    dead = sa.select(jobs.c.id).where(bulk, jobs.c.id > since, jobs.c.state == "dead")
    return len(work.store.values(dead))
