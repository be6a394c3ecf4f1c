"""The Celery app, and all that is published: jobs, and the stream of enriched articles."""

import logging
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import redis
from celery import Celery
from kombu.exceptions import OperationalError
from redis.backoff import NoBackoff
from redis.retry import Retry

from nia.contracts.errors import RunError
from nia.contracts.messages import Message

if TYPE_CHECKING:
    from nia.infra.database import Database

ENRICHED, TOPICS = "nia:enriched", "nia:topics"
STREAM_LENGTH = 50_000
"""About 200 MB of wire stories. The store keeps every announcement."""
STREAM_BYTES = 1 << 30
LIVE_TIME_LIMIT = 300
"""Seconds. A job that hangs would renew its lease for ever, and hold up the feed."""
TIMEOUTS: dict[str, Any] = {
    "socket_timeout": 10,
    "socket_connect_timeout": 2,
    "socket_keepalive": True,
}
log = logging.getLogger(__name__)


def celery_app() -> Celery[Any]:
    app: Celery[Any] = Celery("nia", set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_acks_late=True,
        task_default_queue="cpu",
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0, "interval_step": 0},
        worker_prefetch_multiplier=1,
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=600,  # a first start downloads the model
        worker_lost_wait=0.5,
        worker_send_task_events=True,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options=TIMEOUTS,
    )
    return app


class Broker:
    """What it fails to deliver is still in the store, and the sweep publishes it again."""

    def __init__(self, url: str) -> None:
        self.app = celery_app()
        # Unlike `broker_url`, these are not overridden by another project's CELERY_BROKER_URL.
        self.app.conf.update(broker_read_url=url, broker_write_url=url)
        self.redis: Any = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 1), **TIMEOUTS)

    def publish(self, jobs: Iterable[tuple[int, Message]]) -> None:
        try:
            for job, message in jobs:
                self.app.send_task(
                    message.task,
                    (job, message.model_dump(mode="json")),
                    queue=message.queue,
                    time_limit=LIVE_TIME_LIMIT if message.queue.endswith(".live") else None,
                    argsrepr=f"job={job} {message}",
                )
        except (OperationalError, redis.RedisError) as error:
            log.info("The broker is out of reach: %s", error)

    def interrupt(self, deliveries: list[str]) -> None:
        """End the processes that have these in hand. The ledger already refuses their outcomes."""
        try:
            if deliveries:
                self.app.control.revoke(deliveries, terminate=True, signal="SIGKILL")
        except (OperationalError, redis.RedisError) as error:
            log.info("The broker is out of reach: %s", error)

    def depth(self, queue: str) -> int | None:
        try:
            return int(self.redis.llen(queue))
        except redis.RedisError:
            return None

    def wait(self, seconds: float = 10) -> None:
        deadline = time.monotonic() + seconds
        while True:
            try:
                self.redis.ping()
                return
            except redis.RedisError as error:
                if time.monotonic() >= deadline or isinstance(error, redis.AuthenticationError):
                    raise RunError(f"Cannot reach the broker: {error}") from error
            time.sleep(0.05)

    def relayed(self) -> int:
        """The last announcement on the stream, whose entries have their sequence as their id."""
        return _last(self.redis, ENRICHED)

    def relay(self, database: Database) -> int:
        """Copy a page of announcements that the stream lacks, and say how many.

        The stream itself is the cursor, so one that was wiped fills again, and none has a repeat.
        """
        from nia.infra import announcements

        def after(last: int) -> list[tuple[int | None, str]]:
            last = last or max(database.rows(announcements.LAST)[0][0] - STREAM_LENGTH, 0)
            return [(a.sequence, a.model_dump_json()) for a in announcements.after(database, last)]

        return self._copy(ENRICHED, "article", after)

    def relay_models(self, database: Database) -> None:
        """The same, for the collections' topic models."""
        from nia.infra.schema import model_versions

        query = model_versions.select().order_by(model_versions.c.id).limit(100)

        def after(last: int) -> list[tuple[int | None, str]]:
            return [
                (row.id, row.record)
                for row in database.rows(query.where(model_versions.c.id > last))
            ]

        self._copy(TOPICS, "model", after)

    def _copy(
        self, stream: str, field: str, after: Callable[[int], list[tuple[int | None, str]]]
    ) -> int:
        def copy(pipe: Any) -> None:
            last = _last(pipe, stream)
            pipe.multi()
            for number, text in after(last):
                pipe.xadd(stream, {field: text}, id=f"{number}-0", maxlen=STREAM_LENGTH)

        try:
            return len(self.redis.transaction(copy, stream))
        except redis.RedisError as error:
            log.info("The broker is out of reach: %s", error)
            return 0

    def shorten(self) -> None:
        """Very long articles would fill the broker's memory before the stream had its length."""
        if (size := self.redis.memory_usage(ENRICHED, samples=0) or 0) > STREAM_BYTES:
            self.redis.xtrim(ENRICHED, self.redis.xlen(ENRICHED) * STREAM_BYTES // size)


def _last(client: Any, stream: str) -> int:
    if not client.exists(stream):
        return 0
    return int(client.xinfo_stream(stream)["last-generated-id"].split(b"-")[0])
