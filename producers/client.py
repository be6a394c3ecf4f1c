"""Run a study from Python."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nia.contracts.errors import InputError
from nia.contracts.requests import ScoreRequest
from nia.contracts.results import Summary
from nia.infra.deployment import attached
from nia.producers.study_file import read_study, study_request, upload

if TYPE_CHECKING:
    import pandas as pd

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
    path = Path(study)
    parameters = read_study(path)
    with _session() as session:
        request = study_request(parameters, path.parent, session.store.artefacts)
        if out is not None:
            outputs = [
                Path(out, f"{name}.csv")
                for name, value in vars(Result).items()
                if isinstance(value, cached_property)
            ]
            _prepare(outputs, [path.parent / given.name for given in request.uploads])
        outputs_by_name = session.complete(request, watch)["outputs"]
        files = {name: session.store.artefacts.get(key) for name, key in outputs_by_name.items()}
    if out is not None:
        for name, content in files.items():
            Path(out, name).write_bytes(content)
    return Result(Summary.model_validate_json(files["results.json"]), files)


def score_file(texts: Path, out: Path, *, watch: "Watcher | None" = None) -> int:
    """Write `texts` to `out` with a `label` and a `score`, and return how many rows have one."""
    if out.suffix.lower() not in (".csv", ".jsonl", ".parquet"):
        raise InputError(f"{out}: the output's name must end in .csv, .jsonl or .parquet.")
    _prepare([out], [texts])
    with _session() as session:
        request = ScoreRequest(
            texts=upload(texts, str(texts), session.store.artefacts), out=out.name
        )
        pins = session.complete(request, watch)
        out.write_bytes(session.store.artefacts.get(pins["outputs"][out.name]))
    return int(pins["scored"])


@contextmanager
def _session() -> Iterator["Session"]:
    with attached() as deployment:
        from nia.producers.session import Session  # imported while the workers start

        yield Session(deployment)


def _prepare(outputs: list[Path], inputs: Iterable[Path]) -> None:
    """Find out now, and not after the work, that the outputs cannot be written."""
    given = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in given:
            raise InputError(f"The output would overwrite the input {path}. Choose another --out.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot write to {path.parent}: {error.strerror}. Choose another --out."
            ) from error
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"Cannot write {path}. Choose another --out.")
