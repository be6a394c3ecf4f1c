"""A study file, and the files that it names."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from nia.contracts.errors import InputError
from nia.contracts.requests import StudyRequest, Upload
from nia.contracts.study import Sentiment, Study
from nia.infra.tables.text import decode
from nia.producers.uploads import Files, content_of


def read_study(path: Path) -> Study:
    return read_sections(path, Study)


def read_sections[M: BaseModel](path: Path, kind: type[M]) -> M:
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


def study_text(study: Study) -> str:
    return tomli_w.dumps(sections_of(study))


def sections_of(study: Study) -> dict[str, Any]:
    """As a study file would have them: without what goes without saying."""
    sections = study.model_dump(by_alias=True, exclude_defaults=True, exclude_none=True)
    if study.impact.preset:  # what overrides a preset may equal the default
        sections["impact"] |= study.impact.model_dump(include={"estimation", "min_gap"})
    for section in {"news", "events"} & set(sections):
        if zone := sections[section].get("timezone"):
            sections[section]["timezone"] = zone.key
    return sections


def study_request(study: Study, files: Files) -> StudyRequest:
    def one(pattern: object, key: str) -> Upload | None:
        return files.one(pattern, key) if isinstance(pattern, str) else None

    market, tone = study.market, study.sentiment or Sentiment()
    if study.topics and study.topics.encoder:
        files.check_encoder(study.topics.encoder)
    return StudyRequest(
        study=study,
        scorer=files.scorer(tone.model, tone.labels),
        theme=files.theme(study.exposure) if study.exposure else None,
        factors=files.every(market.factors, "[market] factors"),
        exclusions=one(study.impact.exclude_dates, "[impact] exclude_dates"),
        companies=one(study.entities.companies, "[entities] companies"),
        events=one(study.events and study.events.file, "[events] file"),
        prices=files.every(() if market.from_yahoo else market.prices, "[market] prices"),
        news=files.every((study.news and study.news.files) or (), "[news] files"),
    )


def checked[M: BaseModel](kind: type[M], given: Mapping[str, Any]) -> M:
    """Sections or keys that a user gave in some other way than a file."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise InputError(" ".join(dict.fromkeys(map(explain, error.errors())))) from error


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
