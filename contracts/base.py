"""What all contracts share."""

import hashlib

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json


class Contract(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def fingerprint(*determinants: object) -> str:
    """The key of a result: a hash of everything that determines it."""
    return hashlib.sha256(to_json(determinants)).hexdigest()[:24]
