"""Attach to the deployment of this home, or start it.

Three file locks, which the system frees however their holder ends, decide everything: each client
shares `clients`, the supervisor holds `supervisor`, and joining or leaving happens under `gate`.
"""

import fcntl
import os
import secrets
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from nia.contracts.errors import RunError
from nia.infra import settings
from nia.infra.supervisor import is_locked
from nia.infra.valkey import server_program


@dataclass(frozen=True)
class Deployment:
    broker_url: str
    folder: Path | None = None
    is_new: bool = False

    def check(self) -> None:
        if self.folder and not is_locked(self.folder / "supervisor.lock"):
            raise RunError(
                f"The workers stopped; see {self.folder / 'workers.log'}. Run again to resume."
            )


@contextmanager
def attached() -> Iterator[Deployment]:
    if url := settings.broker_url():
        yield Deployment(url)
        return
    folder = settings.home() / "deployment"
    folder.mkdir(mode=0o700, exist_ok=True)
    started = None
    with ExitStack() as membership:
        with _lock(folder / "gate.lock"):
            membership.enter_context(_lock(folder / "clients.lock", fcntl.LOCK_SH))
            if not is_locked(folder / "supervisor.lock"):
                started = _start(folder)
            url, group = (folder / "address").read_text().split()
        try:
            yield Deployment(url, folder, is_new=started is not None)
        finally:
            with _lock(folder / "gate.lock"):
                membership.close()
                if not is_locked(folder / "clients.lock") and is_locked(folder / "supervisor.lock"):
                    with suppress(ProcessLookupError):
                        os.killpg(int(group), signal.SIGKILL)
                    with _lock(folder / "supervisor.lock"):  # free once it is gone
                        if started:
                            started.wait()


@contextmanager
def _lock(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[IO[str]]:
    with path.open("a") as file:
        fcntl.flock(file, mode)
        yield file


def _start(folder: Path) -> "subprocess.Popen[bytes]":
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"redis://:{secrets.token_hex(16)}@127.0.0.1:{probe.getsockname()[1]}/0"
    environment = os.environ | {
        "NIA_BROKER_URL": url,
        "NIA_HOME": str(settings.home()),
        "NIA_CACHE": str(settings.cache()),
        "CELERY_BROKER_URL": url,  # Celery prefers this, and the user's may be another project's
    }
    command = [sys.executable, "-P", "-m", "nia.infra.supervisor", str(folder), server_program()]
    with _lock(folder / "supervisor.lock") as lock, (folder / "workers.log").open("w") as log:
        supervisor = subprocess.Popen(
            command,
            env=environment,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    (folder / "address").write_text(f"{url} {supervisor.pid}")
    return supervisor
