"""Templates and charts."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from nia.contracts.results import percent, probability

_templates = Environment(
    loader=PackageLoader("nia.infra.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"percent": percent, "probability": probability, "thousands": "{:,}".format}


def render(template: str, **context: object) -> str:
    return _templates.get_template(template).render(context)
