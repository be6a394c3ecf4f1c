"""Templates and charts."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from nia.contracts.results import percent, probability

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
}


def render(template: str, **context: object) -> str:
    return _templates.get_template(template).render(context)
