"""A study file, and the files that it names."""

import difflib
import glob
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from nia.contracts.errors import InputError
from nia.contracts.requests import StudyRequest, Upload
from nia.contracts.study import Profile, Sentiment, Study
from nia.infra.artefacts import Artefacts
from nia.infra.tables.text import decode
from nia.producers.uploads import content_of, scorer, upload

P = TypeVar("P", bound=Profile)


def read_study(path: Path) -> Study:
    return read_sections(path, Study)


def read_sections(path: Path, kind: type[P]) -> P:
    try:
        return kind.model_validate(tomllib.loads(decode(content_of(path))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. "
            "Put text in straight quotes, and write paths with /."
        ) from error
    except ValidationError as error:
        problems = dict.fromkeys(map(explain, error.errors()))
        raise InputError("\n".join(f"{path}: {problem}" for problem in problems)) from error


def study_request(study: Study, folder: Path, artefacts: Artefacts) -> StudyRequest:
    def uploads(key: str, *patterns: str) -> tuple[Upload, ...]:
        paths = dict.fromkeys(
            path for pattern in patterns for path in _matching(folder, pattern, key)
        )
        return tuple(upload(folder / path, path, artefacts) for path in paths)

    def one(key: str, pattern: str | None) -> Upload | None:
        found = uploads(key, pattern) if pattern else (None,)
        if len(found) > 1:
            raise InputError(f"{key} names one file, but {pattern!r} matches {len(found)}.")
        return found[0]

    excluded, tone = study.impact.exclude_dates, study.sentiment or Sentiment()
    return StudyRequest(
        study=study,
        scorer=scorer(tone.model, tone.labels, folder, artefacts),
        factors=uploads("[market] factors", *study.market.factors),
        exclusions=one("[impact] exclude_dates", excluded if isinstance(excluded, str) else None),
        companies=one("[entities] companies", study.entities.companies),
        events=one("[events] file", study.events.file if study.events else None),
        prices=() if study.market.from_yahoo else uploads("[market] prices", *study.market.prices),
        news=uploads("[news] files", *study.news.files or ()) if study.news else (),
    )


def _matching(folder: Path, pattern: str, key: str) -> list[str]:
    pattern = str(Path(pattern).expanduser()) if pattern.startswith("~/") else pattern
    if (folder / pattern).is_file():
        return [pattern]
    found = sorted(
        p for p in glob.glob(pattern, root_dir=folder, recursive=True) if (folder / p).is_file()
    )
    if not found:
        hint = (
            f' For a folder\'s files, write "{pattern.rstrip("/")}/*.csv".'
            if (folder / pattern).is_dir()
            else ""
        )
        raise InputError(
            f"{key}: no file matches {pattern!r}. Paths start from {folder.resolve()}.{hint}"
        )
    return found


def explain(error: ErrorDetails) -> str:
    place = [part for part in error["loc"] if isinstance(part, str)][:2]
    section = _section(place[0]) if place else None
    where = " ".join([f"[{place[0]}]", *place[1:]] if section else place[:1])
    if "exclude_dates" in place and error["type"] in ("extra_forbidden", "missing"):
        return f'{where}: write each like 2008-09-15, or {{ date = 2008-09-15, ticker = "BAC" }}.'
    if error["type"] == "extra_forbidden":
        keys = [field.alias or name for name, field in (section or Study).model_fields.items()]
        close = difflib.get_close_matches(place[-1].lower(), keys, 1)
        return f"{where} is not a known key. " + (
            f"Did you mean {close[0]}?" if close else f"Use: {', '.join(keys)}."
        )
    if error["type"] == "missing" and isinstance(error["loc"][-1], str):
        return f"{where} is missing."
    message = (
        error["msg"]
        .removeprefix("Value error, ")
        .replace("Input should", "it should")
        .replace("valid tuple", "list")
    )
    if error["type"].startswith("date_"):
        message = "it should be a date like 2009-01-31"
    elif error["type"] == "too_short":
        message = "it has too few values"
    given = "" if isinstance(error["input"], dict) else f" = {str(error['input'])[:60]}"
    return f"{where}{given}{': ' if where else ''}{message}."


def _section(name: str) -> type[BaseModel] | None:
    kind: Any = Study.model_fields[name].annotation if name in Study.model_fields else None
    return next(
        (k for k in (kind, *get_args(kind)) if isinstance(k, type) and issubclass(k, BaseModel)),
        None,
    )
