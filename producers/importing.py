"""An import into a collection, followed until its articles are enriched."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from nia.contracts.errors import InputError, RunError
from nia.contracts.requests import ImportRequest, StudyRequest
from nia.contracts.sentiment import BUILT_IN
from nia.contracts.stream import collection_name
from nia.contracts.study import Market, News, Profile, Sentiment, Study, Topics
from nia.infra import collection
from nia.infra.artefacts import Artefacts
from nia.infra.ledger import IS_POSTPONED, OPEN
from nia.infra.monitor import LIVE
from nia.infra.schema import jobs
from nia.producers.client import session
from nia.producers.session import Session, Watcher
from nia.producers.study_file import read_sections, study_request
from nia.producers.uploads import upload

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
        artefacts = work.store.artefacts
        if profile and sections:
            settings = _profile(sections, name, profile.parent, artefacts)
        else:
            with work.store.database.connect() as db:
                found = collection.find(db, name)
            settings = found.profile if found else collection.default_profile(name)
        news = tuple(upload(file, str(file), artefacts) for file in dict.fromkeys(files))
        since = last_job(work)
        request = ImportRequest.model_validate(dict(settings) | {"news": news})
        pins = work.complete(work.submit(request), watch)
        dead = catch_up(work, name, since, watch)
        size = collection.read(work.store.database, name).size
    pages = [page for key, page in pins.items() if key.startswith("added.")]
    counts = sum((Counter(page["counts"]) for page in pages), Counter[str]())
    return Imported(name, size, counts, sorted(r for p in pages for r in p["set_aside"]), dead)


def _profile(given: Profile, name: str, folder: Path, artefacts: Artefacts) -> StudyRequest:
    """Just what bears on enrichment, so that a change to the rest is no change of profile."""
    tone = given.sentiment or Sentiment()
    study = Study(
        news=News(collection=name, timezone=given.news.timezone if given.news else None),
        topics=Topics(**dict(given.topics.settings)) if given.topics else None,
        entities=given.entities,
        sentiment=Sentiment(model=tone.model, labels=tone.labels)
        if tone.model != BUILT_IN
        else None,
        market=Market(exchange=given.market.exchange),
        live=given.live,
    )
    return study_request(study, folder, artefacts)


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
