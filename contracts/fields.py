"""Values as people type them."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=1000, pattern=r"^[^\x00]*$"),
]
AnyCase = BeforeValidator(_lower)
OneOrMany = BeforeValidator(_listed)
NotEmpty = Field(min_length=1)
