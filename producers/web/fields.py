"""A study as a form's fields, each named `section.key`, and back."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import ImmutableMultiDict

from nia.contracts.errors import InputError
from nia.contracts.study import Study
from nia.producers.study_file import checked

Typed = ImmutableMultiDict[str, Any]
_OF_NEWS = ("news", "topics", "entities", "sentiment", "point_in_time")


async def _typed(request: Request) -> Typed:
    return await request.form() if request.method == "POST" else request.query_params


Posted = Annotated[Typed, Depends(_typed)]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;\"'\[\]]+", text)


def _pairs(text: str) -> list[list[int]]:
    text = re.sub("[−–]", "-", text)
    days = [int(day) for day in re.findall(r"[-+]?\d{1,9}", text)]
    if not days or len(days) % 2 or re.search(r"[^-+\d\s,;()\[\]]|\d-", text):
        raise InputError(f"Write trading days in pairs, like [-1, 1], and not {text[:60]}.")
    return [days[at : at + 2] for at in range(0, len(days), 2)]


_AS_TYPED = """
    name news.from news.to topics.about entities.companies entities.sector entities.match
    entities.min_relevance sentiment.keep sentiment.model sentiment.threshold exposure.dictionary
    exposure.of exposure.keep market.benchmark market.exchange impact.model impact.min_gap
    impact.price_moves predict.test_from predict.refit predict.cost_bps
"""
FIELDS: dict[str, Callable[[str], Any]] = dict.fromkeys(_AS_TYPED.split(), str) | {
    "point_in_time": bool,
    "topics.ids": _words,
    "entities.tickers": _words,
    "impact.windows": _pairs,
    "impact.estimation": lambda text: [day for pair in _pairs(text) for day in pair],
}
TICKS = ("market.prices", "market.factors", "predict.models")
_SOURCE = ("news.collection", "events.file")


def flattened(sections: Mapping[str, Any]) -> dict[str, Any]:
    flat = {name: own for name, own in sections.items() if not isinstance(own, dict)}
    for name in sections.keys() - flat.keys():
        flat |= {f"{name}.{key}": value for key, value in sections[name].items()}
    return flat


def carried(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those that no field can show. The form lists them, each with a tick."""
    return {
        key: value
        for key, value in sorted(settings.items())
        if key not in (*FIELDS, *TICKS, *_SOURCE)
        or isinstance(value, dict)
        or (key == "point_in_time" and value is not True)
    }


def written(value: object) -> str:
    if value in (None, [], (), {}):
        return "none"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text.replace('"', "")


def values_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    """What the form shows. A field that is left empty has its default."""
    values: dict[str, Any] = dict.fromkeys(FIELDS, "") | dict.fromkeys(TICKS, ())
    for key in values.keys() & settings.keys() - carried(settings).keys():
        value = settings[key]
        if key in TICKS:
            values[key] = [name for name in value if name.lower() != "yahoo"]
        elif isinstance(value, tuple | list) and key != "impact.estimation":
            values[key] = ", ".join(map(written, value))
        else:
            values[key] = value if isinstance(value, str) else written(value)
    return values


def study_of(typed: Typed, like: Mapping[str, Any]) -> Study:
    """`like` has the settings of the study that the form began as."""
    settings = {key: value for key, value in carried(like).items() if key in typed.getlist("carry")}
    for key, read in FIELDS.items():
        if text := str(typed.get(key, "")).strip():
            settings[key] = read(text)
    settings |= {key: typed.getlist(key) for key in TICKS if key in typed}
    kind, _, source = str(typed.get("source", "")).partition(":")
    settings[_SOURCE[kind == "events"]] = source
    unused = {*(_OF_NEWS if kind == "events" else ["events"])}
    if (
        not (kind != "events" and settings.get("exposure.dictionary"))
        and "exposure.panel" not in settings
    ):
        unused.add("exposure")
    sections: dict[str, Any] = {"name": _name(settings, source, kind == "events")}
    for key, value in settings.items():
        section, _, own = key.partition(".")
        if section not in unused:
            sections[section] = sections.get(section, {}) | {own: value} if own else value
    return checked(Study, sections)


def _name(settings: Mapping[str, Any], source: str, is_listed: bool) -> str:
    if is_listed:
        return f"The events in {source}"
    ids = ", ".join(settings.get("topics.ids", ()))
    subject = settings.get("topics.about") or (ids and f"topic {ids}")
    firms = ", ".join(settings.get("entities.tickers", ())) or settings.get("entities.sector")
    parts = settings.get("sentiment.keep", "all").title(), "news", subject and f"of {subject}"
    return " ".join(filter(None, (*parts, f"for {firms}" if firms else f"in {source}")))[:200]
