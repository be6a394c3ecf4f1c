"""A study as a form's fields, each named `section.key`, and back."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from starlette.datastructures import ImmutableMultiDict

from nia.contracts.errors import InputError
from nia.contracts.study import Study
from nia.producers.study_file import checked, sections_of

Typed = ImmutableMultiDict[str, Any]
_OF_NEWS = ("news", "topics", "entities", "sentiment")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;\"'\[\]]+", text)


def _pairs(text: str) -> list[list[int]]:
    text = re.sub("[−–]", "-", text)
    days = [int(day) for day in re.findall(r"[-+]?\d{1,9}", text)]
    if not days or len(days) % 2 or re.search(r"[^-+\d\s,;()\[\]]|\d-", text):
        raise InputError(f"Write trading days in pairs, like [-1, 1], and not {text[:60]}.")
    return [days[at : at + 2] for at in range(0, len(days), 2)]


def _pair(text: str) -> list[int]:
    return [day for pair in _pairs(text) for day in pair]


def _as_typed(*names: str) -> dict[str, Callable[[str], Any]]:
    return dict.fromkeys(names, str)


FIELDS: dict[str, Callable[[str], Any]] = {
    **_as_typed("news.from", "news.to", "topics.about", "sentiment.keep", "sentiment.model"),
    **_as_typed(
        "entities.companies", "entities.sector", "entities.match", "entities.min_relevance"
    ),
    **_as_typed("market.benchmark", "market.exchange", "impact.model", "impact.min_gap"),
    **_as_typed("impact.price_moves"),
    "topics.ids": _words,
    "entities.tickers": _words,
    "impact.windows": _pairs,
    "impact.estimation": _pair,
}
CHOICES = ("market.prices", "market.factors")
"""Of uploads, any number of each."""


def values_of(sections: Mapping[str, Any]) -> dict[str, Any]:
    """What the form shows. A field that is left empty has its default."""
    values: dict[str, Any] = {"name": sections.get("name", "")}
    for field in (*FIELDS, *CHOICES):
        section, key = field.split(".")
        value = sections.get(section, {}).get(key, ())
        if field in CHOICES:
            values[field] = [name for name in value if name.lower() != "yahoo"]
        elif field == "impact.estimation" and value:
            values[field] = str(list(value))
        elif isinstance(value, tuple | list):
            values[field] = ", ".join(str(list(v) if isinstance(v, tuple) else v) for v in value)
        else:
            values[field] = "" if isinstance(value, dict) else str(value)
    return values


def study_of(typed: Typed, like: Study | None) -> Study:
    """What the form has no field for comes from the study that it is `like`."""
    sections = sections_of(like) if like else {}
    for field in (*FIELDS, *CHOICES):
        section, key = field.split(".")
        own, text = sections.setdefault(section, {}), str(typed.get(field, "")).strip()
        if text:
            own[key] = typed.getlist(field) if field in CHOICES else FIELDS[field](text)
        elif not isinstance(own.get(key), dict):
            own.pop(key, None)
    kind, _, source = str(typed.get("source", "")).partition(":")
    if kind == "events":
        sections = {name: own for name, own in sections.items() if name not in _OF_NEWS}
        sections["events"] = sections.get("events", {}) | {"file": source}
    else:
        sections["news"]["collection"], sections["events"] = source, None
    sections["name"] = str(typed.get("name", "")).strip()
    sections["point_in_time"] = "point_in_time" in typed and (sections.get("point_in_time") or True)
    return checked(Study, {name: own for name, own in sections.items() if own})
