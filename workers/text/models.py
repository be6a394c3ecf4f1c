"""The identity of the neural models, for workers that do not run them."""

import hashlib
from functools import cache
from pathlib import Path

from nia.contracts.sentiment import SMALL_ENCODER

BASE = SMALL_ENCODER


@cache
def digest(weights: Path) -> str:
    return hashlib.sha256(weights.read_bytes()).hexdigest()[:12]
