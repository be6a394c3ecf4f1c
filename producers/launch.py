"""`nia up`, `nia worker` and `nia broker`: start parts, keep them alive, and stop them in order."""

import logging
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from nia.contracts.errors import InputError, RunError
from nia.contracts.messages import QUEUES
from nia.infra import commands, deployment, logs, monitor, settings
from nia.infra.broker import Broker
from nia.infra.children import Children
from nia.infra.store import Store, configured_store
from nia.producers.guards import check_address
from nia.producers.service import stop_signal

INTAKE = ("api", "stream bridge", "queue bridge", "timer")
DRAIN_SECONDS = 15
"""For the backlog, and then again for the jobs in hand. The rest waits for the next start."""
FLOWER_PORT = 5555
log = logging.getLogger(__name__)


def up(host: str, port: int, flower_port: int | None) -> None:
    check_address(host)
    settings.max_backlog()
    flower_host = host if settings.flower_password() else "127.0.0.1"
    if flower_port is None:
        is_free = port != FLOWER_PORT and deployment.is_free(FLOWER_PORT, flower_host)
        flower_port = FLOWER_PORT if is_free else deployment.free_port()
    logs.configure("up")
    store = configured_store()
    with _with_broker(private=not settings.broker_url()) as (children, url):
        for option, at in {
            "--port": (port, host),
            "--flower-port": (flower_port, flower_host),
        }.items():
            if not deployment.is_free(*at):
                raise InputError(f"Cannot listen on {at[1]}, port {at[0]}. Try another {option}.")
        stop = stop_signal()
        if "broker" in children.running:
            store.ledger.release()
        parts = {
            "api": ("api", "--host", host, "--port", str(port), "--flower-port", str(flower_port)),
            "stream bridge": ("bridge", "stream"),
            "queue bridge": ("bridge", "queue"),
            "sweep": ("sweep",),
            "timer": ("timer",),
            "flower": ("flower", "--host", flower_host, "--port", str(flower_port)),
        }
        lines = {name: [*commands.PYTHON, "nia.producers.cli", *a] for name, a in parts.items()}
        lines |= {queue: commands.worker(queue) for queue in QUEUES}
        # Intake goes first, so that on a busy machine pushes are answered and batches grow.
        for name in ("flower", *QUEUES):
            lines[name][:0] = "nice", "-n", "6"
        children.start(lines)
        _watch(children, lambda: stop.is_set() or _listens(host, port))
        print(f"App:    {_address(host, port)}\nAPI:    {_address(host, port)}/docs")
        print(f"Flower: {_address(flower_host, flower_port)}")
        print(f"Broker: {_whereabouts(url)}", flush=True)
        _watch(children, stop.is_set, for_ever=True)  # one broken part must not stop the feed
        _drain(children, store, Broker(url))


def workers(queues: Sequence[str], processes: int | None) -> None:
    logs.configure("worker")
    url = deployment.required_broker()
    configured_store()  # a wrong setting shows now, and not at the first job
    stop = stop_signal()
    with Children(commands.environment(url)) as children:
        children.start({queue: commands.worker(queue, processes) for queue in queues})
        _watch(children, stop.is_set)
        children.stop(queues, DRAIN_SECONDS)


def broker() -> None:
    logs.configure("broker")
    with _with_broker(private=True) as (children, url):
        stop = stop_signal()
        print(f"Broker: {_whereabouts(url)}", flush=True)
        _watch(children, stop.is_set)
        children.stop(["broker"], DRAIN_SECONDS)


@contextmanager
def _with_broker(*, private: bool) -> Iterator[tuple[Children, str]]:
    with ExitStack() as stack:
        if private:
            url, command, lock = stack.enter_context(deployment.hosted())
            children = stack.enter_context(Children(commands.environment(url), [lock]))
            children.start({"broker": command})
        else:
            url = deployment.required_broker()
            children = stack.enter_context(Children(commands.environment(url)))
        Broker(url).wait(60 if private else 10)  # it first reads its data back
        yield children, url


def _watch(children: Children, done: Callable[[], bool], *, for_ever: bool = False) -> None:
    while not done():
        children.revive(for_ever=for_ever)
        time.sleep(0.1)


def _drain(children: Children, store: Store, broker: Broker) -> None:
    log.info("draining")
    deadline, impatient = time.monotonic() + DRAIN_SECONDS, stop_signal()
    children.stop(INTAKE, 7)

    def is_drained() -> bool:
        if impatient.is_set() or time.monotonic() > deadline:
            return True
        return not store.database.rows(monitor.BACKLOG)[0][0]

    try:
        _watch(children, is_drained, for_ever=True)
        children.stop([*QUEUES, "sweep", "flower"], 0 if impatient.is_set() else DRAIN_SECONDS)
        while broker.relay(store.database):
            pass
    except RunError as error:
        log.warning("Could not drain: %s", error)
    children.stop(children.running, DRAIN_SECONDS)
    log.info("stopped")


def _listens(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), 1).close()
    except OSError:
        return False
    return True


def _address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _whereabouts(url: str) -> str:
    file = deployment.home_folder() / "broker.url"
    return logs.redact(url) + ("" if settings.broker_url() else f" (in full in {file})")
