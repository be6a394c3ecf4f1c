"""The handlers: for counting terms, for results, and for building dictionaries."""

from nia.workers.exposure.tasks import counts, dictionaries, results

__all__ = ["counts", "dictionaries", "results"]
