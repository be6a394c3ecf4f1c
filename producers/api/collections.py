"""Collections, and importing uploads into them."""

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException

from nia.contracts.api import Collection, Import, Job, Page
from nia.contracts.requests import ImportRequest
from nia.contracts.stream import Name
from nia.infra import collection
from nia.infra.schema import collections, entries, listing, runs
from nia.producers.api import jobs
from nia.producers.api.desk import Desk, Paged
from nia.producers.api.problems import STARTS_JOB, documented
from nia.producers.api.uploads import Uploaded
from nia.producers.importing import profile_of

router = APIRouter(prefix="/v1/collections", tags=["collections"])


def found(desk: Desk, name: str) -> collection.Collection:
    with desk.database.connect() as db:
        if not (it := collection.find(db, name)):
            raise HTTPException(404, f"There is no collection named {name}.")
    return it


def names(desk: Desk) -> list[str]:
    return desk.store.values(sa.select(collections.c.name).order_by("name"))


@router.get("")
def list_collections(desk: Desk, page: Paged) -> Page[Collection]:
    """By name."""
    return page.of(lambda start, stop: [get_collection(desk, n) for n in names(desk)[start:stop]])


@router.get("/{name}", responses=documented(404))
def get_collection(desk: Desk, name: Name) -> Collection:
    """After an import, a fit or an edit, `behind` falls to 0 as the articles catch up."""
    it, times = found(desk, name), sa.select(listing.c.published).filter_by(collection=name)
    behind = sa.select(sa.func.count()).where(
        collection.held(name), entries.c.enriched_with != it.settings
    )
    with desk.database.connect() as db:
        return Collection(
            name=name,
            articles=it.size,
            behind=db.execute(behind).scalar_one(),
            first=db.scalar(times.order_by(listing.c.published).limit(1)),
            last=db.scalar(times.order_by(listing.c.published.desc()).limit(1)),
            topics=len(desk.store.product(it.model)["ids"]) if it.model else None,
            fit=next(iter(jobs.matching(desk, (runs.c.id == it.fit) & (runs.c.kind != ""))), None),
            profile=it.profile.study,
        )


@router.post("/{name}/imports", **STARTS_JOB)
def import_news(desk: Desk, name: Name, wanted: Import) -> Job:
    """Add uploaded news, or change the profile, as `nia import` does. It creates `name`."""
    files = Uploaded(desk.store)
    news = files.every(wanted.files, "files")
    settings = profile_of(name, wanted.profile, files, desk.database)
    if wanted.companies:
        entities = settings.study.entities.model_copy(update={"companies": wanted.companies})
        study = settings.study.model_copy(update={"entities": entities})
        listed = files.one(wanted.companies, "companies")
        settings = settings.model_copy(update={"study": study, "companies": listed})
    request = ImportRequest.model_validate(dict(settings) | {"news": news})
    return jobs.submit(desk, request, reuse=False)  # the profile may have changed since
