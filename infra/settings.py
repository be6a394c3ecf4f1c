"""Where things are, from the environment."""

import os
import re
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from nia.contracts.errors import InputError


def home() -> Path:
    """The store, the artefacts and the local deployment's files."""
    path = Path(os.environ.get("NIA_HOME") or user_data_path("nia")).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder NIA_HOME, {path}: {error.strerror}.") from error
    return path


def cache() -> Path:
    """Downloads and compiled models, which every home shares."""
    path = Path(os.environ.get("NIA_CACHE") or user_cache_path("nia")).expanduser().resolve()
    path.mkdir(parents=True, exist_ok=True)
    return path


def broker_url() -> str | None:
    url = _server_url("NIA_BROKER_URL")
    if url and not url.startswith(("redis://", "rediss://")):
        raise InputError("NIA_BROKER_URL must start with redis:// or rediss://, for Valkey too.")
    return url


def database_url() -> str | None:
    url = _server_url("NIA_DATABASE_URL")
    if url and not re.match(r"postgres(ql)?(\+\w+)?://", url):
        raise InputError("NIA_DATABASE_URL must start with postgresql://. Unset it for SQLite.")
    return url


def artefacts_url() -> str | None:
    return os.environ.get("NIA_ARTEFACTS_URL") or None


def token() -> str | None:
    return os.environ.get("NIA_TOKEN") or None


def flower_password() -> str | None:
    return os.environ.get("NIA_FLOWER_PASSWORD") or None


def flower_url() -> str | None:
    return os.environ.get("NIA_FLOWER_URL") or None


def allowed_models() -> list[str]:
    """What callers of the API may load, besides the built-in models."""
    return list(filter(None, map(str.strip, os.environ.get("NIA_MODELS", "").split(","))))


def max_backlog() -> int:
    """Pushed articles that wait for enrichment. The default is a few minutes' work on two cores."""
    given = os.environ.get("NIA_MAX_BACKLOG") or "50000"
    if not (given.isdecimal() and int(given)):
        raise InputError(f"NIA_MAX_BACKLOG must be a number of articles, not {given!r}.")
    return int(given)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _server_url(name: str) -> str | None:
    """Checked here, since a client that misreads it would put part of the password in its error."""
    url = os.environ.get(name) or None
    if url and not re.fullmatch(
        r"[^/]+://([^/?#@]*@)?(\[[^@]*\]|[^/?#@:]*)(:\d+)?([/?][^@]*)?", url
    ):
        raise InputError(
            f"Write {name} as scheme://user:password@host:port/name, with any @, /, ? or # in "
            "the password percent-encoded."
        )
    return url
