"""A collection's topics as they stand, and the requests that change or describe them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from nia.contracts.api import Topic
from nia.contracts.errors import InputError
from nia.contracts.requests import StudyRequest
from nia.contracts.stream import collection_name
from nia.contracts.study import News, Topics
from nia.contracts.topics import TAKEN_BY, Edit, Method
from nia.infra import collection
from nia.infra.collection import Collection
from nia.infra.ledger import Job, enqueue, open_run
from nia.infra.listing import stems, words
from nia.infra.schema import assignments, entries
from nia.infra.store import Store, records
from nia.producers.study_file import checked

Asking = Callable[[sa.Connection, Collection], StudyRequest]
COMPARED = ("fast", "nmf", "lda", "top2vec", "bertopic")
IN_THE_PAPER = ("lda", "top2vec", "bertopic")
PAPER_COUNTS, PAPER_PASSES = (20, 50, 100, 500), (1, 10)


def start(store: Store, name: str, asking: Asking) -> tuple[int, list[Job]]:
    """The run, and the jobs to publish."""
    with store.database.transaction() as db:
        found = collection.existing(db, collection_name(name))
        request = asking(db, found)
        if request.purpose != "fit":
            # The latest edit and the latest report are those in force, so a repeat is a new run.
            run, first = open_run(db, request, reuse=request.purpose not in ("edit", "explore"))
        elif found.profile.study.live.topics:
            run, first = found.start_fit(db, request)
        else:
            raise InputError(f"The profile of {found.name} has [live] topics = false.")
        return run, enqueue(db, first)


def fitting(options: Mapping[str, Any], until: date | None = None) -> Asking:
    """`options` are `[topics]` keys."""

    def request(db: sa.Connection, found: Collection) -> StudyRequest:
        usual = (found.profile.study.topics or found.method(db)).settings
        is_same = str(options.get("method", usual.method)).lower() == usual.method
        kept = usual.model_dump(exclude_defaults=True, include=None if is_same else {"view"})
        news = News.model_validate({"collection": found.name, "to": until})
        return found.request(db, "fit", topics=checked(Topics, kept | dict(options)), news=news)

    return request


def editing(**change: Any) -> Asking:
    """`change` is a field of `Edit`. With none, go back to the model before this one."""

    def request(db: sa.Connection, found: Collection) -> StudyRequest:
        model = model_of(found)
        first = min(v.version for v in collection.history(db, found.name) if v.model == model)
        if not change and first == 1:
            raise InputError(f"{found.name} had no topic model before this one.")
        wanted = checked(Edit, change or {"back_to": first - 1})
        return found.request(db, "edit").model_copy(update={"edit": wanted})

    return request


def exploring(db: sa.Connection, found: Collection) -> StudyRequest:
    model_of(found)
    return found.request(db, "explore")


def comparing(methods: Sequence[str], options: Mapping[str, Any], paper: bool) -> Asking:
    """Of `view`, `count`, `encoder` and `tokens` in `options`, each method takes its own."""
    grid: list[Method] = []
    for method in dict.fromkeys(map(str.lower, methods or (IN_THE_PAPER if paper else COMPARED))):
        known = checked(Method, {"method": method}).method
        own = {"view", *(key for key in ("count", "encoder", "tokens") if known in TAKEN_BY[key])}
        given = {"method": method} | {key: value for key, value in options.items() if key in own}
        each: list[dict[str, Any]] = [{}]
        if paper and method == "lda":
            each = [{"engine": "sklearn", "passes": n, "count": PAPER_COUNTS} for n in PAPER_PASSES]
        grid += [one for more in each for one in checked(Method, more | given).candidates]

    def request(db: sa.Connection, found: Collection) -> StudyRequest:
        wanted = found.request(db, "compare", topics=Topics())
        return wanted.model_copy(update={"compared": tuple(grid)})

    return request


def listed(store: Store, found: Collection, search: str = "") -> list[Topic]:
    """All of them, largest first; or those with a word that was searched for, best first."""
    model, starts = model_of(found), stems(search)
    sizes = sa.select(assignments.c.topic, sa.func.count()).filter_by(key=model)
    # Few entries are ever replaced, so it is quicker to name those than the rest.
    gone = sa.select(entries.c.revision).filter_by(collection=found.name)
    gone = gone.where(entries.c.superseded_by.is_not(None))
    held = sa.select(entries.c.revision).where(collection.held(found.name, by_revision=True))
    gone = gone.except_(held.where(entries.c.revision.in_(gone.correlate(None))))  # type: ignore[assignment]
    rows = store.database.rows(sizes.where(assignments.c.revision.not_in(gone)).group_by("topic"))
    counted, ranked = {row[0]: row[1] for row in rows}, []
    for row in described(store, model).values():
        own = words(row["label"], row["words"]) if starts else ""
        if (hits := sum(f" {start}" in own for start in starts)) or not starts:
            ranked.append((hits, Topic(**row | {"size": counted.get(row["topic"], 0)})))
    return [topic for _, topic in sorted(ranked, key=lambda pair: (-pair[0], -pair[1].size))]


@lru_cache(maxsize=16)
def described(store: Store, model: str) -> dict[int, dict[str, Any]]:
    """Each topic's `topic, label, words`, by its id."""
    table = store.artefacts.get_frame(store.product(model)["table"])
    return {r["topic"]: r for r in records(table[["topic", "label", "words"]]) if r["topic"] >= 0}


def model_of(found: Collection) -> str:
    if not found.model:
        raise InputError(f"{found.name} has no topic model yet. `nia topics fit` fits one.")
    return found.model
