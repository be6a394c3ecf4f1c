"""All that puts work on a queue. In Python, start with `run`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nia.producers.client import Result, predict, run, scan

__all__ = ["Result", "predict", "run", "scan"]


def __getattr__(name: str) -> object:
    """Import the client on first use, so that `nia --help` does not."""
    if name not in __all__:
        raise AttributeError(name)
    from nia.producers import client

    return getattr(client, name)
