"""What is wrong with a pushed message, in words."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError


def explain(errors: ValidationError | Sequence[Any]) -> str:
    """The first few faults of a message, each with its place."""
    found = errors.errors() if isinstance(errors, ValidationError) else errors
    faults = []
    for error in found[:5]:
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p[:60]}" for p in error["loc"])
        fault = {
            "extra_forbidden": "there is no such field",
            "timezone_aware": "the time must carry its offset, as in 2011-01-03T09:30:00-05:00",
            "tuple_type": "it should be a list",
            "string_pattern_mismatch": "it has a control character",
            "string_unicode": "it has half of a character, as a text that was cut short may",
            "model_type": "it should be a JSON object",
            "model_attributes_type": "it should be a JSON object",
        }.get(error["type"], error["msg"].removeprefix("Value error, "))
        faults.append(f"{place.lstrip('.')}: {fault}" if place else fault)
    text = "; ".join(faults) + (f"; and {len(found) - 5} more" if len(found) > 5 else "")
    return text.replace("\0", "").encode(errors="replace").decode()
