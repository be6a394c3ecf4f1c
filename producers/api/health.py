"""Health checks, and Prometheus metrics. All come from the store, so any one API tells all."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from nia.contracts.errors import RunError
from nia.infra import announcements, monitor
from nia.infra.broker import Broker
from nia.infra.database import Database
from nia.producers.api.desk import Desk

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """This process answers."""
    return {"status": "ok"}


@router.get("/readyz")
def ready(desk: Desk) -> dict[str, str]:
    """So do the store and the broker."""
    desk.database.rows(announcements.LAST)
    if not _answers(desk.broker):
        raise HTTPException(503, "The broker is out of reach. Articles are still stored.")
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(desk: Desk) -> Response:
    """For Prometheus."""
    text = generate_latest(_Metrics(desk.database, desk.broker))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _answers(broker: Broker) -> bool:
    with suppress(RunError):
        broker.wait(0)
        return True
    return False


class _Metrics(Collector):
    def __init__(self, database: Database, broker: Broker) -> None:
        self.status, self.broker = monitor.status(database), broker

    def collect(self) -> Iterator[Metric]:
        status = self.status
        queues, feeds = status.queues.items(), status.collections.items()
        yield _gauge("queue_depth", "Waiting jobs.", "queue", ((n, q.waiting) for n, q in queues))
        yield _gauge("running_jobs", "Jobs in hand.", "queue", ((n, q.running) for n, q in queues))
        oldest = ((name, queue.oldest_seconds) for name, queue in queues)
        yield _gauge("oldest_job_seconds", "Age of the oldest open job.", "queue", oldest)
        sizes = ((name, feed.articles) for name, feed in feeds)
        yield _gauge("articles", "Articles, less the retracted.", "collection", sizes)
        silences = ((name, feed.silent_seconds) for name, feed in feeds)
        yield _gauge("feed_silent_seconds", "Time since the last push.", "collection", silences)
        failing = ((name, bool(study.error)) for name, study in status.standing.items())
        yield _gauge("standing_study_failing", "1 if its last rerun failed.", "study", failing)
        latency = GaugeMetricFamily(
            "nia_stage_latency_seconds",
            "From a job's creation to its commit, over five minutes.",
            labels=["stage", "queue", "quantile"],
        )
        for row in status.latency:
            latency.add_metric([row.stage, row.queue, "0.5"], row.median)
            latency.add_metric([row.stage, row.queue, "0.99"], row.p99)
        yield latency
        yield GaugeMetricFamily("nia_backlog_articles", "Pushed, not announced.", status.backlog)
        yield GaugeMetricFamily("nia_dead_letters", "Jobs given up on.", status.dead_letters)
        yield GaugeMetricFamily("nia_set_aside_messages", "Malformed messages.", status.set_aside)
        yield GaugeMetricFamily("nia_broker_up", "1 if it answers.", _answers(self.broker))
        yield CounterMetricFamily("nia_announcements", "The last sequence.", status.sequence)


def _gauge(name: str, help: str, label: str, values: Iterable[tuple[str, float | None]]) -> Metric:
    gauge = GaugeMetricFamily(f"nia_{name}", help, labels=[label])
    for key, value in values:
        if value is not None:
            gauge.add_metric([key], value)
    return gauge
