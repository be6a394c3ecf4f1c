"""What `nia status --json` and `nia jobs --json` print."""

from datetime import datetime

from nia.contracts.base import Contract


class QueueState(Contract):
    waiting: int
    running: int
    oldest_seconds: float


class Latency(Contract):
    """From a job's creation to its commit, over the last five minutes, in seconds."""

    stage: str
    queue: str
    jobs: int
    median: float
    p99: float


class Feed(Contract):
    articles: int
    topic_model: str | None
    silent_seconds: float | None
    """Since the last push that changed something."""


class StandingState(Contract):
    path: str
    seconds: int
    error: str | None
    """Why the last rerun failed."""


class Status(Contract):
    broker: str = "not running"
    workers: dict[str, list[str]] = {}
    """The workers that answered, by queue."""
    queues: dict[str, QueueState]
    backlog: int
    sequence: int
    dead_letters: int
    set_aside: int
    latency: list[Latency]
    collections: dict[str, Feed]
    standing: dict[str, StandingState]


class FailedJob(Contract):
    id: int
    task: str
    state: str
    """Dead; or waiting, to be tried again."""
    collection: str | None
    articles: list[str]
    error: str


class SetAside(Contract):
    source: str
    received: datetime
    reason: str
    message: str


class Failures(Contract):
    jobs: list[FailedJob]
    set_aside: list[SetAside]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    units = (86_400, "d"), (3600, "h"), (60, "min"), (1, "s")
    size, unit = next((u for u in units if seconds >= u[0]), (0.001, "ms"))
    return f"{round(seconds / size, 1):g} {unit}"
