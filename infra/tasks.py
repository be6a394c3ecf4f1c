"""The one base task: it validates, claims, runs a handler, commits, and then publishes."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from billiard.exceptions import WorkerLostError
from celery import shared_task, signals

from nia.contracts.errors import InputError, RunError
from nia.contracts.messages import MESSAGES, Announce, Batch, Message
from nia.contracts.stream import trace
from nia.infra import settings
from nia.infra.broker import Broker
from nia.infra.logs import redact

if TYPE_CHECKING:  # a worker's parent process starts without SQLAlchemy
    from nia.infra.ledger import Lease, Outcome
    from nia.infra.store import Store

type Handler[M: Message] = Callable[[M, Store], Outcome]
HANDLERS: dict[type[Message], Handler[Any]] = {}
log = logging.getLogger(__name__)


def handles[M: Message](message: type[M]) -> Callable[[Handler[M]], Handler[M]]:
    def register(handler: Handler[M]) -> Handler[M]:
        HANDLERS[message] = handler
        return handler

    return register


def register_tasks(handlers: str) -> None:
    """Make a task of each message. `handlers` is a module's name, with a place for the stage."""

    def run(task: Any, job: int, payload: dict[str, Any]) -> str:
        store, broker, delivery = worker_store(), _broker(), task.request.id or ""
        sent = MESSAGES[task.name].model_validate(payload)
        if (lease := store.ledger.claim(job, sent, delivery)) is None:
            return "a repeated delivery"
        message, start = lease.message, time.monotonic()
        try:
            with _renewing(store, lease):
                import_module(handlers.format(stage=message.stage))
                following = store.ledger.complete(lease, HANDLERS[type(message)](message, store))
        except (InputError, RunError) as error:
            state = "refused" if isinstance(error, InputError) else "failed"
            store.ledger.abort(lease, state, redact(str(error)))
            _log(
                logging.WARNING if state == "refused" else logging.ERROR,
                "job stopped",
                lease,
                error=str(error),
            )
            raise
        except Exception as error:
            _log(logging.ERROR, "job failed", lease, error=repr(error))
            _fail(job, delivery, error)
            raise
        broker.publish(following)
        if isinstance(message, Announce) and message.live:  # the sweep relays the rest
            broker.relay(store.database)
        _log(logging.INFO, "job done", lease, seconds=round(time.monotonic() - start, 4))
        return str(message)

    for name in MESSAGES:
        shared_task(name=name, bind=True, throws=(InputError,))(run)
    signals.task_failure.connect(_on_failure)


def _on_failure(task_id: str, exception: BaseException, args: list[Any], **_: Any) -> None:
    """In the worker's parent, which knows of a killed child long before the lease runs out."""
    if isinstance(exception, WorkerLostError):
        threading.Thread(target=_fail, args=(args[0], task_id, exception), daemon=True).start()


def _fail(job: int, delivery: str, error: BaseException) -> None:
    reason = redact(f"{type(error).__name__}: {error}").replace("\0", "")[:2000]
    _broker().publish(worker_store().ledger.fail(job, delivery, reason))


def _log(level: int, event: str, lease: Lease, **more: object) -> None:
    message = lease.message
    if isinstance(message, Batch) and (message.then or isinstance(message, Announce)):
        more["traces"] = list(map(trace, message.revisions))
    log.log(level, event, extra={"job": lease.job, "task": message.task, "run": message.run} | more)


@cache
def worker_store() -> Store:
    from nia.infra.store import configured_store

    return configured_store(patient=True)


@cache
def _broker() -> Broker:
    return Broker(settings.broker_url() or "")


@contextmanager
def _renewing(store: Store, lease: Lease) -> Iterator[None]:
    from sqlalchemy.exc import OperationalError

    from nia.infra.ledger import LEASE

    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE.total_seconds() / 4):
            try:
                store.ledger.renew(lease)
            except OperationalError as error:
                log.warning("Could not renew a lease: %s", error.orig)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
