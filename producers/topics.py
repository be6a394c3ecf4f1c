"""A collection's topics: fit, list, explore, compare and curate them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, ValidationError

from nia.contracts.errors import InputError, RunError
from nia.contracts.requests import StudyRequest
from nia.contracts.stream import collection_name
from nia.contracts.study import News, Topics
from nia.contracts.topics import TAKEN_BY, Edit, Method, ModelVersion
from nia.infra import collection
from nia.infra.collection import Collection
from nia.infra.ledger import enqueue
from nia.infra.schema import assignments, entries
from nia.infra.store import Store, configured_store
from nia.producers.client import outputs_of, session
from nia.producers.importing import catch_up, last_job
from nia.producers.outputs import prepare
from nia.producers.session import Session, Watcher
from nia.producers.study_file import explain

if TYPE_CHECKING:
    import pandas as pd

M = TypeVar("M", bound=BaseModel)
COMPARED = ("fast", "nmf", "lda", "top2vec", "bertopic")
IN_THE_PAPER = ("lda", "top2vec", "bertopic")
PAPER_COUNTS, PAPER_PASSES = (20, 50, 100, 500), (1, 10)


def fit(
    name: str, options: Mapping[str, Any], until: date | None = None, watch: Watcher | None = None
) -> list[ModelVersion]:
    """`options` are `[topics]` keys. Gives the version that it made, if the model changed."""

    def request(db: sa.Connection, found: Collection) -> StudyRequest:
        usual = (found.profile.study.topics or found.method(db)).settings
        is_same = str(options.get("method", usual.method)).lower() == usual.method
        kept = usual.model_dump(exclude_defaults=True, include=None if is_same else {"view"})
        news = News.model_validate({"collection": found.name, "to": until})
        return found.request(db, "fit", topics=_checked(Topics, kept | dict(options)), news=news)

    return _changed(name, request, watch)


def edit(name: str, watch: Watcher | None = None, **change: Any) -> list[ModelVersion]:
    """`change` is a field of `Edit`. With none, go back to the model before this one."""

    def request(db: sa.Connection, found: Collection) -> StudyRequest:
        model = _model(found)
        first = min(v.version for v in collection.history(db, found.name) if v.model == model)
        if not change and first == 1:
            raise InputError(f"{found.name} had no topic model before this one.")
        wanted = _checked(Edit, change or {"back_to": first - 1})
        return found.request(db, "edit").model_copy(update={"edit": wanted})

    return _changed(name, request, watch)


def explore(name: str, out: Path | None, watch: Watcher | None = None) -> dict[str, bytes]:
    def request(db: sa.Connection, found: Collection) -> StudyRequest:
        _model(found)
        return found.request(db, "explore")

    return _reported(name, request, out, watch)


def compare(
    name: str,
    methods: Sequence[str],
    options: Mapping[str, Any],
    paper: bool,
    out: Path | None,
    watch: Watcher | None = None,
) -> dict[str, bytes]:
    """Of `view`, `count`, `encoder` and `tokens` in `options`, each method takes its own."""
    grid: list[Method] = []
    for method in dict.fromkeys(map(str.lower, methods or (IN_THE_PAPER if paper else COMPARED))):
        known = _checked(Method, {"method": method}).method
        own = {"view", *(key for key in ("count", "encoder", "tokens") if known in TAKEN_BY[key])}
        given = {"method": method} | {key: value for key, value in options.items() if key in own}
        each: list[dict[str, Any]] = [{}]
        if paper and method == "lda":
            each = [{"engine": "sklearn", "passes": n, "count": PAPER_COUNTS} for n in PAPER_PASSES]
        grid += [one for more in each for one in _checked(Method, more | given).candidates]

    def request(db: sa.Connection, found: Collection) -> StudyRequest:
        wanted = found.request(db, "compare", topics=Topics())
        return wanted.model_copy(update={"compared": tuple(grid)})

    return _reported(name, request, out, watch)


def listed(name: str, search: str = "") -> "pd.DataFrame":
    """`topic, label, size, words`: of all, or of those with a word that was searched for."""
    store = configured_store()
    found = collection.read(store.database, collection_name(name))
    table = store.artefacts.get_frame(store.product(model := _model(found))["table"])
    sizes = sa.select(assignments.c.topic, sa.func.count()).filter_by(key=model)
    sizes = sizes.where(
        assignments.c.revision.in_(sa.select(entries.c.revision).where(collection.held(found.name)))
    )
    counted = {row[0]: row[1] for row in store.database.rows(sizes.group_by("topic"))}
    table["size"] = [counted.get(topic, 0) for topic in table["topic"]]
    words = (table["label"] + " " + table["words"]).str.casefold().str.replace(",", " ").str.split()
    # "Recalls" should find "recall" and "recalled".
    starts = [
        word[: max(len(word.removesuffix("s")), 3)]
        for word in search.casefold().replace(",", " ").split()
    ]
    table["hits"] = [sum(any(w.startswith(s) for w in own) for s in starts) for own in words]
    table = table[(table["topic"] >= 0) & ((table["hits"] > 0) | (not starts))]
    return table.sort_values(["hits", "size"], ascending=False, kind="stable").drop(columns="hits")


def history(name: str, store: Store | None = None) -> list[ModelVersion]:
    with (store or configured_store()).database.connect() as db:
        return collection.history(db, collection.existing(db, collection_name(name)).name)


def table(files: Mapping[str, bytes], name: str) -> "pd.DataFrame":
    from nia.infra.tables.writer import read_back

    return read_back(files[f"{name}.csv"], dtype="str")


Asking = Callable[[sa.Connection, Collection], StudyRequest]


def _changed(name: str, asking: Asking, watch: Watcher | None) -> list[ModelVersion]:
    """Make the change, and wait until the collection's articles have caught up with it."""
    with session() as work:
        since, before = last_job(work), len(history(name, work.store))
        _done(work, name, asking, watch)
        if catch_up(work, collection_name(name), since, watch):
            raise RunError("Some jobs failed. See `nia jobs`.")
        return history(name, work.store)[before:]


def _reported(
    name: str, asking: Asking, out: Path | None, watch: Watcher | None
) -> dict[str, bytes]:
    prepare([out / "report.html"] if out else [], [])
    with session() as work:
        return outputs_of(_done(work, name, asking, watch), work.store, out)


def _done(work: Session, name: str, asking: Asking, watch: Watcher | None) -> int:
    with work.store.database.transaction() as db:
        found = collection.existing(db, collection_name(name))
        request = asking(db, found)
        if request.purpose == "fit":
            if not found.profile.study.live.topics:
                raise InputError(f"The profile of {found.name} has [live] topics = false.")
            run, first = found.start_fit(db, request)
            jobs = enqueue(db, first)
    if request.purpose == "fit":
        work.broker.wait()
        work.broker.publish(jobs)
    else:
        run = work.submit(request)
    work.complete(run, watch)
    return run


def _model(found: Collection) -> str:
    if not found.model:
        raise InputError(f"{found.name} has no topic model yet. `nia topics fit` fits one.")
    return found.model


def _checked(kind: type[M], given: Mapping[str, Any]) -> M:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise InputError(" ".join(map(explain, error.errors()))) from error
