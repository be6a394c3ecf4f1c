"""Attach to the deployment of this home, or start it.

Three file locks decide everything: each client shares `clients`, whoever runs the broker holds
`supervisor`, and joining or leaving happens under `gate`.
"""

import logging
import os
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from nia.contracts.errors import InputError, RunError
from nia.infra import commands, settings
from nia.infra.locks import is_locked, locked
from nia.infra.programs import server_program

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Deployment:
    broker_url: str
    folder: Path | None = None
    is_new: bool = False

    def check(self) -> None:
        if self.folder and not is_locked(self.folder / "supervisor.lock"):
            output = self.folder / "workers.log"
            where = f"; see {output}" if output.exists() else " with `nia up`"
            raise RunError(f"The workers stopped{where}. Run again to resume.")


def home_folder() -> Path:
    folder = settings.home() / "deployment"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def attached() -> Iterator[Deployment]:
    """For a command that needs workers until it ends."""
    if url := settings.broker_url():
        yield Deployment(url)
        return
    folder, started = home_folder(), None
    with ExitStack() as membership:
        with locked(folder / "gate.lock"):
            membership.enter_context(locked(folder / "clients.lock", shared=True))
            if not is_locked(folder / "supervisor.lock"):
                started = _start(folder)
            url, supervisor = (folder / "address").read_text().split()
        try:
            yield Deployment(url, folder, is_new=started is not None)
        finally:
            with locked(folder / "gate.lock"):
                membership.close()
                if not is_locked(folder / "clients.lock") and is_locked(folder / "supervisor.lock"):
                    with suppress(ProcessLookupError):
                        os.kill(int(supervisor), signal.SIGKILL)
                    with locked(folder / "supervisor.lock"):  # free once its children are gone
                        if started:
                            started.wait()


@contextmanager
def hosted() -> Iterator[tuple[str, list[str], int]]:
    """Be this home's deployment, with a broker that keeps its address and its data.

    Gives its URL, its command, and the descriptor of the lock.
    """
    folder, program, said = home_folder(), server_program(), False
    with ExitStack() as held:
        while True:
            with locked(folder / "gate.lock"):
                if is_locked(folder / "host.lock"):
                    raise InputError(f"nia is already up for {settings.home()}.")
                if not is_locked(folder / "supervisor.lock"):
                    held.enter_context(locked(folder / "host.lock"))
                    held.enter_context(locked(folder / "clients.lock", shared=True))
                    lock = held.enter_context(locked(folder / "supervisor.lock"))
                    url = _lasting_url(folder / "broker.url")
                    (folder / "address").write_text(f"{url} {os.getpid()}")
                    (folder / "workers.log").unlink(missing_ok=True)
                    break
            if not said:
                log.warning("Waiting for the command that is using this home's workers to end.")
            said = True
            time.sleep(0.2)
        yield url, commands.broker(program, url, folder, durable=True), lock.fileno()


def running_broker() -> str | None:
    """For a part or a command that joins a deployment, and starts none."""
    if url := settings.broker_url():
        return url
    with locked(home_folder() / "gate.lock"):
        is_up = is_locked(home_folder() / "host.lock")
        return (home_folder() / "broker.url").read_text().strip() if is_up else None


def required_broker() -> str:
    if url := running_broker():
        return url
    raise InputError("There is no broker. Start `nia up` or `nia broker`, or set NIA_BROKER_URL.")


def is_free(port: int, host: str = "127.0.0.1") -> bool:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    """Below those that the system hands to clients, so that it is still free after a restart."""
    return next(filter(is_free, iter(lambda: 20_000 + secrets.randbelow(12_000), None)))


def _new_url() -> str:
    return f"redis://:{secrets.token_hex(16)}@127.0.0.1:{free_port()}/0"


def _lasting_url(file: Path) -> str:
    if not file.exists():
        file.touch(mode=0o600)
        file.write_text(f"{_new_url()}\n")
    url = file.read_text().strip()
    if not is_free(port := urlsplit(url).port or 0):
        raise RunError(f"The broker's port, {port}, is in use. Free it, or change it in {file}.")
    return url


def _start(folder: Path) -> subprocess.Popen[bytes]:
    url, program = _new_url(), server_program()
    with locked(folder / "supervisor.lock") as lock, (folder / "workers.log").open("w") as output:
        supervisor = subprocess.Popen(
            [*commands.PYTHON, "nia.infra.supervisor", str(folder), program, str(lock.fileno())],
            env=commands.environment(url),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    (folder / "address").write_text(f"{url} {supervisor.pid}")
    return supervisor
