"""A collection's topics: reading, curating, fitting and comparing them."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException

from nia.contracts.api import (
    Fit,
    Job,
    Merger,
    Page,
    Relabel,
    Topic,
    TopicComparison,
    TopicDetail,
)
from nia.contracts.stream import Name
from nia.contracts.topics import ModelVersion
from nia.infra import collection
from nia.infra.schema import pins, runs
from nia.infra.store import Store
from nia.producers import curating
from nia.producers.api import jobs
from nia.producers.api.collections import found
from nia.producers.api.desk import Desk, Number, Paged, Search
from nia.producers.api.problems import STARTS_JOB, documented
from nia.producers.api.uploads import Uploaded

router = APIRouter(prefix="/v1/collections/{name}", tags=["topics"], responses=documented(404))


@router.get("/topics")
def list_topics(desk: Desk, name: Name, page: Paged, q: Search = "") -> Page[Topic]:
    """Largest first. With `q`, those that have any of its words. Empty until there is a model."""
    topics = curating.listed(desk.store, it, q) if (it := found(desk, name)).model else []
    return page.of(lambda start, stop: topics[start:stop])


@router.get("/topics/{topic}")
def get_topic(desk: Desk, name: Name, topic: Number) -> TopicDetail:
    """Its typical articles, companies and attention need a topic report."""
    _check(desk, name, topic)
    (own,) = (t for t in curating.listed(desk.store, found(desk, name)) if t.topic == topic)
    if not (seen := atlas(desk, name).get("topics", {}).get(topic)):
        return TopicDetail(**dict(own))
    return TopicDetail(
        **dict(own),
        **{key: seen[key] for key in ("typical", "attention")},
        weighted=dict(seen["weighted"]),
        companies=seen["companies"].split(", ") if seen["companies"] else [],
        sector=seen["sector"] or None,
    )


@router.patch("/topics/{topic}", **STARTS_JOB)
def rename_topic(desk: Desk, name: Name, topic: Number, wanted: Relabel) -> Job:
    """The label lasts through refits."""
    _check(desk, name, topic)
    return _start(desk, name, curating.editing(rename=(topic, wanted.label)))


@router.post("/topic-mergers", **STARTS_JOB)
def merge_topics(desk: Desk, name: Name, wanted: Merger) -> Job:
    """Make one topic of several."""
    edits = (runs.c.kind == "edit") & (runs.c.collection == name) & (runs.c.state == "done")
    for last in jobs.matching(desk, edits, stop=1):  # sent again
        if (edit := desk.store.run(last.id).request.edit) and edit.merge == wanted.topics:
            return last
    _check(desk, name, *wanted.topics)
    return _start(desk, name, curating.editing(merge=wanted.topics))


@router.get("/topic-models")
def list_topic_models(desk: Desk, name: Name, page: Paged) -> Page[ModelVersion]:
    """Each fit, edit and rollback, newest first."""
    with desk.database.connect() as db:
        versions = collection.history(db, found(desk, name).name, page.offset + page.limit + 1)
    return page.of(lambda start, stop: versions[::-1][start:stop])


@router.post("/topic-models", **STARTS_JOB)
def fit_topics(desk: Desk, name: Name, wanted: Fit) -> Job:
    """Fit a new model, as `nia topics fit` does. Topics that persist keep their ids."""
    if wanted.encoder:
        Uploaded(desk.store).check_encoder(wanted.encoder)
    options = wanted.model_dump(exclude_unset=True, exclude={"until"})
    return _start(desk, name, curating.fitting(options, wanted.until))


@router.post("/topic-models/{version}/restore", **STARTS_JOB)
def restore_topics(desk: Desk, name: Name, version: Number) -> Job:
    """Go back to an earlier model."""
    return _start(desk, name, curating.editing(back_to=version))


@router.post("/topic-reports", **STARTS_JOB)
def report_topics(desk: Desk, name: Name) -> Job:
    """The map, the communities, attention and typical articles, as `nia topics report` has."""
    return _start(desk, name, curating.exploring)


@router.post("/topic-comparisons", **STARTS_JOB)
def compare_topics(desk: Desk, name: Name, wanted: TopicComparison) -> Job:
    """Score several methods on the same articles. Its table is `comparison`."""
    asking = curating.comparing(wanted.methods, {"view": wanted.view}, wanted.paper)
    return _start(desk, name, asking)


def atlas(desk: Desk, name: str) -> dict[str, Any]:
    """What the latest topic report found. Empty if there has been none."""
    query = sa.select(pins.c.value).join_from(runs, pins).order_by(runs.c.id.desc()).limit(1)
    query = query.where(runs.c.kind == "explore", runs.c.collection == name, pins.c.name == "atlas")
    return next((_atlas(desk.store, key) for key in desk.store.values(query)), {})


@lru_cache(maxsize=8)
def _atlas(store: Store, key: str) -> dict[str, Any]:
    stored: dict[str, Any] = store.artefacts.get_json(key)
    return stored | {"topics": {topic["topic"]: topic for topic in stored["topics"]}}


def _check(desk: Desk, name: str, *topics: int) -> None:
    model = found(desk, name).model
    if unknown := set(topics) - set(curating.described(desk.store, model) if model else ()):
        raise HTTPException(404, f"{name} has no topic {min(unknown)}. It may have been merged.")


def _start(desk: Desk, name: str, asking: curating.Asking) -> Job:
    found(desk, name)
    return jobs.started(desk, lambda: curating.start(desk.store, name, asking))
