"""Templates and charts."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from nia.contracts.results import FEWEST_EVENTS, percent, probability
from nia.contracts.status import duration
from nia.contracts.study import PREDICTORS

_IN_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    # After a row's end, a bracket or a star would be read as an argument of it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def _latex(text: str) -> str:
    escaped = " ".join(text.split()).translate(str.maketrans(_IN_LATEX))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)


def _interval(window: Mapping[str, Any]) -> str:
    if window["n"] < FEWEST_EVENTS or window["ci_low"] is None:
        return "n/a"
    return f"{percent(window['ci_low'])} to {percent(window['ci_high'])}"


def _when(time: date) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if isinstance(time, datetime) else f"{time}"


_templates = Environment(
    loader=PackageLoader("nia.infra.views"),
    autoescape=select_autoescape(disabled_extensions=["tex"], default=True),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "percent": percent,
    "probability": probability,
    "thousands": "{:,}".format,
    "tick": lambda fraction: f"{round(100 * fraction, 6):g}%",
    "latex": _latex,
    "duration": duration,
    "when": _when,
    "interval": _interval,
}
_templates.globals |= {"fewest": FEWEST_EVENTS, "predictors": PREDICTORS}


def render(template: str, **context: object) -> str:
    return _templates.get_template(template).render(context)
