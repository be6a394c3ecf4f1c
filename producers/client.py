"""Run a study or a scan from Python."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from nia.contracts.errors import InputError
from nia.contracts.requests import StudyRequest
from nia.contracts.results import TABLES, Summary
from nia.contracts.study import Study
from nia.infra.deployment import attached
from nia.producers.outputs import prepare, write_all
from nia.producers.predicting import walking_forward
from nia.producers.scanning import unselective, write_studies
from nia.producers.study_file import read_study, study_request
from nia.producers.uploads import Folder

if TYPE_CHECKING:
    import pandas as pd

    from nia.infra.store import Store
    from nia.producers.session import Session, Watcher

_TEXT_COLUMNS = (
    *("id", "article_id", "first_story", "articles", "ticker", "title", "label", "words", "group"),
    *("term", "text", "target"),
)


@dataclass
class Result:
    """A finished study or scan. Each CSV file is an attribute of its name, as a DataFrame."""

    summary: Summary
    files: dict[str, bytes] = field(repr=False)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name for name in TABLES if f"{name}.csv" in self.files)]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in TABLES or f"{name}.csv" not in self.files:
            raise AttributeError(f"This result has no table named {name}.")
        setattr(self, name, frame := frame_of(self.files[f"{name}.csv"]))
        return frame

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from nia.infra.views import render

        figure = b"".join(
            self.files.get(f"{name}.svg", b"") for name in ("curve", "scan", "portfolio")
        )
        return render("notebook.html", summary=self.summary, figure=figure.decode())


def frame_of(content: bytes) -> pd.DataFrame:
    """One of our CSV files."""
    from nia.infra.tables.writer import read_back

    types = dict.fromkeys(_TEXT_COLUMNS, "str")  # "0700" is a ticker
    return read_back(content, dtype=types, na_values="")


def run(
    study: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    watch: Watcher | None = None,
) -> Result:
    """Run a study file. With `out`, also write the report and the tables to that folder."""
    return _result(read_study(Path(study)), Path(study), out, "study", watch)


def scan(
    study: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    watch: Watcher | None = None,
) -> Result:
    """Rank every topic and tone of a study file's news. With `out`, write a study file for each."""
    parameters = unselective(read_study(path := Path(study)))
    result = _result(parameters, path, out, "scan", watch)
    if out is not None:
        write_studies(parameters, result.summary, path.parent, Path(out) / "studies")
    return result


def predict(
    study: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    watch: Watcher | None = None,
) -> Result:
    """Predict each share's next day from a study file's news, and trade on that."""
    return _result(walking_forward(read_study(Path(study))), Path(study), out, "prediction", watch)


def _result(
    study: Study,
    path: Path,
    out: str | os.PathLike[str] | None,
    purpose: str,
    watch: Watcher | None,
) -> Result:
    folder = None if out is None else Path(out)
    with session() as work:
        request = request_for(study, path, folder, work.store)
        started = work.submit(request.model_copy(update={"purpose": purpose}))
        work.complete(started, watch)
        return result_of(started, work.store, folder)


@contextmanager
def session() -> Iterator[Session]:
    with attached() as deployment:
        from nia.producers.session import Session  # imported while the workers start

        yield Session(deployment)


def request_for(
    study: Study, path: Path, out: Path | None, store: Store, *, ongoing: bool = False
) -> StudyRequest:
    """The study of the file at `path`, with its files and its collection as they are now."""
    from nia.producers.snapshots import with_snapshot

    request = study_request(study, Folder(path.parent, store.artefacts))
    if out:
        inputs = [path.parent / given.name for given in request.uploads]
        prepare([out / f"{name}.csv" for name in TABLES], inputs)
    request = with_snapshot(request.model_copy(update={"ongoing": ongoing}), store.database)
    snapshot = request.snapshot
    if ongoing and study.topics and study.topics.ids and not (snapshot and snapshot.model):
        raise InputError(
            f"{path}: [topics] ids would change as news arrives. Use `about`, or a collection "
            "with its own topic model."
        )
    return request


def result_of(run: int, store: Store, out: Path | None) -> Result:
    files = outputs_of(run, store, out)
    return Result(Summary.model_validate_json(files["results.json"]), files)


def outputs_of(run: int, store: Store, out: Path | None) -> dict[str, bytes]:
    keys = store.run(run).pinned("outputs")
    files = {name: store.artefacts.get(key) for name, key in keys.items()}
    if out:
        write_all(files, out)
    return files
