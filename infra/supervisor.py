"""The process that keeps the local broker and workers alive for as long as a client needs them.

It leads a process group. Its standard input and output belong to no terminal.
"""

import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from nia.contracts.errors import RunError
from nia.infra import settings

MAX_RESTARTS = 5
MAX_CPU_PROCESSES = 4
"""More would each cost their imports and memory, for stages that are a few jobs wide."""


def worker_command(queue: str) -> list[str]:
    processes = 1 if queue == "gpu" else min(settings.cores(), MAX_CPU_PROCESSES)
    return [
        # A process for each core, so a thread for each process. OpenVINO has threads of its own.
        *("nice", "env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"),
        # -P: a user's own `random.py` in the working folder must not be imported.
        *(sys.executable, "-P", "-m", "celery", "--app", "nia.workers.app", "--quiet", "worker"),
        *("--queues", queue, "--concurrency", str(processes), "--loglevel", "INFO"),
        *("--hostname", f"{queue}-{os.getpid()}@%h", "--without-mingle", "--without-gossip"),
    ]


def is_locked(path: Path) -> bool:
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def supervise(folder: Path, server: str) -> None:
    # Reads until this process is gone, however it goes, and then ends the whole group.
    _watchdog = subprocess.Popen(["sh", "-c", "read _; kill -KILL 0"], stdin=subprocess.PIPE)
    url = urlsplit(settings.broker_url() or "")
    (folder / "broker.conf").write_text(
        f"bind 127.0.0.1\nport {url.port}\nrequirepass {url.password}\n"
        'save ""\nmaxmemory-policy noeviction\nloglevel warning\n'
    )
    commands = [[server, str(folder / "broker.conf")], worker_command("cpu"), worker_command("gpu")]
    children = [subprocess.Popen(command) for command in commands]
    restarts = 0
    while True:
        time.sleep(0.1)
        with (folder / "gate.lock").open("a") as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            if not is_locked(folder / "clients.lock"):
                # Nothing needs draining: the ledger holds every open job.
                os.killpg(0, signal.SIGKILL)
        for index, child in enumerate(children):
            if child.poll() is not None:
                if (restarts := restarts + 1) > MAX_RESTARTS:
                    raise RunError(f"{child.args!r} keeps exiting")
                children[index] = subprocess.Popen(child.args)


if __name__ == "__main__":
    supervise(Path(sys.argv[1]), sys.argv[2])
