"""Exploring and curating a collection's topics."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from nia.contracts.api import Fit, Merger, Relabel
from nia.contracts.errors import InputError
from nia.contracts.stream import Name
from nia.infra import announcements
from nia.infra.views.figures import lines_figure, topic_map
from nia.producers import curating
from nia.producers.api import collections, topics
from nia.producers.api.desk import ALL, Desk, Number, Search
from nia.producers.study_file import checked
from nia.producers.web.jobs import busy_with
from nia.producers.web.replies import Paged, page, refresh

router = APIRouter(prefix="/collections/{name}")


@router.get("/topics")
def list_topics(
    request: Request, desk: Desk, name: Name, paging: Paged, q: Search = ""
) -> Response:
    model, atlas = collections.found(desk, name).model, topics.atlas(desk, name)
    found, seen = topics.list_topics(desk, name, ALL, q).items, atlas.get("topics", {})
    dots = [seen[topic.topic] | dict(topic) for topic in found if topic.topic in seen]
    collection = collections.get_collection(desk, name)
    return page(
        request,
        "topics",
        collection=collection,
        job=busy_with(desk, name, "explore"),
        topics=paging.of(lambda start, stop: found[start:stop]),
        map=topic_map(dots, f"/collections/{name}/topics/") if dots else "",
        is_undrawn=model and atlas.get("arrays") != desk.store.product(model)["model"],
        drawn_from=atlas.get("articles", collection.articles),
        versions=topics.list_topic_models(
            desk, name, paging.model_copy(update={"offset": 0})
        ).items,
    )


@router.get("/topics/{topic}")
def show_topic(request: Request, desk: Desk, name: Name, topic: Number) -> Response:
    found = topics.get_topic(desk, name, topic)
    shares = {day: 100 * share for day, share in found.attention.items()}
    typical = (announcements.latest(desk.database, name, id) for id in found.typical)
    return page(
        request,
        "topic",
        name=name,
        topic=found,
        job=busy_with(desk, name),
        typical=[article for article in typical if article and article.kind != "retraction"],
        attention=lines_figure({"": shares}, "Its share of the news", "{:g}%")
        if len(found.attention) > 1
        else "",
    )


@router.post("/topics/{topic}")
def rename(desk: Desk, name: Name, topic: Number, label: Annotated[str, Form()] = "") -> Response:
    topics.rename_topic(desk, name, topic, checked(Relabel, {"label": label}))
    return refresh()


@router.post("/topic-mergers")
def merge(desk: Desk, name: Name, topic: Annotated[list[int] | None, Form()] = None) -> Response:
    """Into the largest, whose label stays."""
    known = curating.listed(desk.store, collections.found(desk, name))
    if len(chosen := [t.topic for t in known if t.topic in (topic or ())]) < 2:
        raise InputError("Tick two topics or more, and then merge them.")
    topics.merge_topics(desk, name, checked(Merger, {"topics": chosen}))
    return refresh()


@router.post("/topic-models")
def fit(
    desk: Desk, name: Name, method: Annotated[str, Form()], view: Annotated[str, Form()]
) -> Response:
    topics.fit_topics(desk, name, checked(Fit, {"method": method, "view": view}))
    return refresh()


@router.post("/topic-models/{version}/restore")
def restore(desk: Desk, name: Name, version: Number) -> Response:
    topics.restore_topics(desk, name, version)
    return refresh()


@router.post("/topic-reports")
def draw(desk: Desk, name: Name) -> Response:
    topics.report_topics(desk, name)
    return refresh()
