"""Where things are, from the environment."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_data_path


def home() -> Path:
    """The store, the artefacts and the local deployment's files."""
    path = Path(os.environ.get("NIA_HOME") or user_data_path("nia")).expanduser().resolve()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def cache() -> Path:
    """Downloads and compiled models, which every home shares."""
    path = Path(os.environ.get("NIA_CACHE") or user_cache_path("nia")).expanduser().resolve()
    path.mkdir(parents=True, exist_ok=True)
    return path


def broker_url() -> str | None:
    return os.environ.get("NIA_BROKER_URL") or None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
