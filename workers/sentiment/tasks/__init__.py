"""The handlers: for articles, for files of texts, and for users' own models."""

from nia.workers.sentiment.tasks import articles, files, trials
from nia.workers.sentiment.tasks.articles import warm_up

__all__ = ["articles", "files", "trials", "warm_up"]
