"""The one base task: it validates, claims, runs a handler, commits, and then publishes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from celery import shared_task

from nia.contracts.errors import InputError, RunError
from nia.contracts.messages import MESSAGES, Message
from nia.infra import settings
from nia.infra.broker import publish

if TYPE_CHECKING:  # a worker's parent process starts without SQLAlchemy
    from nia.infra.ledger import Lease, Outcome
    from nia.infra.store import Store

M = TypeVar("M", bound=Message)
Handler = Callable[[M, "Store"], "Outcome"]
HANDLERS: dict[type[Message], Handler[Any]] = {}


def handles(message: type[M]) -> Callable[[Handler[M]], Handler[M]]:
    def register(handler: Handler[M]) -> Handler[M]:
        HANDLERS[message] = handler
        return handler

    return register


def register_tasks(handlers: str) -> None:
    """Make a task of each message. `handlers` is a module's name, with a place for the stage."""

    def run(task: Any, job: int, payload: dict[str, Any]) -> None:
        message = MESSAGES[task.name].model_validate(payload)
        store = _store()
        if (lease := store.ledger.claim(job, message)) is None:
            return
        try:
            with _renewing(store, lease):
                import_module(handlers.format(stage=message.stage))
                following = store.ledger.complete(lease, HANDLERS[type(message)](message, store))
        except (InputError, RunError) as error:
            state = "refused" if isinstance(error, InputError) else "failed"
            store.ledger.abort(lease, state, str(error))
            raise
        except Exception as error:
            publish(task.app, store.ledger.fail(lease, f"{type(error).__name__}: {error}"))
            raise
        publish(task.app, following)

    for name in MESSAGES:
        shared_task(name=name, bind=True)(run)


@cache
def _store() -> "Store":
    from nia.infra.store import Store

    return Store(settings.home())


@contextmanager
def _renewing(store: "Store", lease: "Lease") -> Iterator[None]:
    from nia.infra.ledger import LEASE

    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE.total_seconds() / 4):
            store.ledger.renew(lease)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
