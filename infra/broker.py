"""The Celery app, and publishing to it."""

import logging
from collections.abc import Iterable
from typing import Any

from celery import Celery
from kombu.exceptions import OperationalError

from nia.contracts.errors import RunError
from nia.contracts.messages import Message

log = logging.getLogger(__name__)


def celery_app(url: str | None) -> "Celery[Any]":
    app: Celery[Any] = Celery("nia", broker=url, set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_acks_late=True,
        task_default_queue="cpu",
        worker_prefetch_multiplier=1,
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=120,
        worker_send_task_events=True,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "socket_timeout": 30,
            "socket_connect_timeout": 5,
            "socket_keepalive": True,
        },
    )
    return app


def publish(app: "Celery[Any]", jobs: Iterable[tuple[int, Message]]) -> None:
    """Announce committed jobs. What the broker misses, the sweep publishes again."""
    try:
        for job, message in jobs:
            arguments = (job, message.model_dump(mode="json"))
            app.send_task(message.task, arguments, queue=message.queue)
    except OperationalError as error:
        log.info("The broker is out of reach: %s", error)


def wait_for_broker(app: Any) -> None:
    with app.connection_for_write() as broker:
        try:
            broker.ensure_connection(timeout=10, interval_start=0.05, interval_step=0.05)
        except OperationalError as error:
            raise RunError(f"Cannot reach the broker at {broker.as_uri()}: {error}") from error


def is_empty(app: Any, queue: str) -> bool:
    """False too while the broker is out of reach, when publishing again would be no use."""
    with app.pool.acquire(block=True) as broker:
        try:
            return not broker.default_channel.queue_declare(queue).message_count
        except (OperationalError, *broker.connection_errors):
            return False
