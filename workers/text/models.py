"""The identity of the neural models, for workers that do not run them."""

import hashlib
from functools import cache
from pathlib import Path

BASE = "sentence-transformers/all-MiniLM-L6-v2"


@cache
def digest(weights: Path) -> str:
    return hashlib.sha256(weights.read_bytes()).hexdigest()[:12]
