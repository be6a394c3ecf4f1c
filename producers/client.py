"""Run a study from Python."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nia.contracts.errors import InputError
from nia.contracts.requests import ScoreRequest, StudyRequest
from nia.contracts.results import Summary
from nia.contracts.study import Study
from nia.infra.deployment import attached
from nia.producers.outputs import check_table, prepare, write_all
from nia.producers.study_file import read_study, study_request, upload

if TYPE_CHECKING:
    import pandas as pd

    from nia.infra.store import Store
    from nia.producers.session import Session, Watcher

_TEXT_COLUMNS = ("id", "article_id", "articles", "ticker", "title", "label", "words")


def _table(name: str) -> "cached_property[pd.DataFrame]":
    def read(result: "Result") -> "pd.DataFrame":
        import pandas as pd

        from nia.infra.tables.writer import without_guards

        content = io.BytesIO(result.files[f"{name}.csv"])
        # "NA" and "0700" are tickers.
        types = dict.fromkeys(_TEXT_COLUMNS, "str")
        frame = pd.read_csv(content, dtype=types, keep_default_na=False, na_values="")
        return without_guards(frame)

    return cached_property(read)


@dataclass
class Result:
    """A finished study. Each table is the CSV file of its name, as a DataFrame."""

    summary: Summary
    files: dict[str, bytes] = field(repr=False)

    windows = _table("windows")
    curve = _table("curve")
    events = _table("events")
    cars = _table("cars")
    abnormal_returns = _table("abnormal_returns")
    topics = _table("topics")
    articles = _table("articles")
    mentions = _table("mentions")
    set_aside = _table("set_aside")


def run(
    study: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    watch: "Watcher | None" = None,
) -> Result:
    """Run a study file. With `out`, also write the report and the tables to that folder."""
    path, folder = Path(study), None if out is None else Path(out)
    parameters = read_study(path)
    with session() as work:
        started = work.submit(request_for(parameters, path, folder, work.store))
        work.complete(started, watch)
        return result_of(started, work.store, folder)


def score_file(texts: Path, out: Path, *, watch: "Watcher | None" = None) -> int:
    """Write `texts` to `out` with a `label` and a `score`, and return how many rows have one."""
    check_table(out)
    prepare([out], [texts])
    with session() as work:
        request = ScoreRequest(texts=upload(texts, str(texts), work.store.artefacts), out=out.name)
        pins = work.complete(work.submit(request), watch)
        out.write_bytes(work.store.artefacts.get(pins["outputs"][out.name]))
    return int(pins["scored"])


@contextmanager
def session() -> Iterator["Session"]:
    with attached() as deployment:
        from nia.producers.session import Session  # imported while the workers start

        yield Session(deployment)


def request_for(
    study: Study, path: Path, out: Path | None, store: "Store", *, ongoing: bool = False
) -> StudyRequest:
    """The study of the file at `path`, with its files and its collection as they are now."""
    from nia.infra import collection

    request, snapshot = study_request(study, path.parent, store.artefacts), None
    if out:
        tables = [name for name, kind in vars(Result).items() if isinstance(kind, cached_property)]
        inputs = [path.parent / given.name for given in request.uploads]
        prepare([out / f"{name}.csv" for name in tables], inputs)
    if study.news and study.news.collection:
        with store.database.connect() as db:
            snapshot = collection.existing(db, study.news.collection).snapshot(db)
    if ongoing and study.topics and study.topics.ids and not (snapshot and snapshot.model):
        raise InputError(
            f"{path}: [topics] ids would change as news arrives. Use `about`, or a collection "
            "that has a topic model."
        )
    return request.model_copy(update={"snapshot": snapshot, "ongoing": ongoing or bool(snapshot)})


def result_of(run: int, store: "Store", out: Path | None) -> Result:
    files = {name: store.artefacts.get(key) for name, key in store.run(run).pins["outputs"].items()}
    if out:
        write_all(files, out)
    return Result(Summary.model_validate_json(files["results.json"]), files)
