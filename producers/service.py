"""What the long-running parts share."""

import logging
import signal
import threading
from collections.abc import Callable

import redis
from sqlalchemy.exc import OperationalError

from nia.contracts.errors import RunError
from nia.infra import logs
from nia.infra.broker import Broker
from nia.infra.deployment import required_broker
from nia.infra.store import Store, configured_store

log = logging.getLogger(__name__)


def connected(part: str) -> tuple[Store, Broker]:
    """A part waits for the database to start; after that, it is told when it is out of reach."""
    logs.configure(part)
    broker, store = Broker(required_broker()), configured_store(patient=True)
    store.database.patient = False
    return store, broker


def stop_signal() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # nohup's choice
            # From a thread, since the interrupted code may hold the event's lock.
            signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def repeat(step: Callable[[], float]) -> None:
    """Take steps until told to stop, through outages. Each says how long to pause after it."""
    stop, pause = stop_signal(), 0.0
    log.info("ready")
    while not stop.wait(pause):
        try:
            pause = step()
        except (RunError, OperationalError, redis.RedisError) as error:
            log.warning("Trying again in a second: %s", error)
            pause = 1
