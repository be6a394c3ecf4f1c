"""The command lines of the broker, the workers and the other parts."""

import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

from nia.infra import settings

MAX_CPU_PROCESSES = 4
"""More would each cost their imports and memory, for stages that are a few jobs wide."""
PYTHON = (sys.executable, "-P", "-m")
"""-P: a user's own `random.py` in the working folder must not be imported."""


def environment(broker_url: str) -> dict[str, str]:
    """Ours, without the Celery settings of the user's other projects, which would outrank it."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("CELERY_")}
    paths = {"NIA_HOME": str(settings.home()), "NIA_CACHE": str(settings.cache())}
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    return quiet | kept | paths | {"NIA_BROKER_URL": broker_url}


def worker(queue: str, processes: int | None = None) -> list[str]:
    usual = 1 if queue.startswith("gpu") else min(settings.cores(), MAX_CPU_PROCESSES)
    return [
        *(() if queue.endswith(".live") else ("nice",)),
        # A process for each core, so a thread for each process. OpenVINO has threads of its own.
        *("env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", f"NIA_QUEUE={queue}"),
        *(*PYTHON, "celery", "--app", "nia.workers.app", "--quiet", "worker"),
        *("--queues", queue, "--concurrency", str(processes or usual)),
        *("--hostname", f"{queue}-{os.getpid()}@%h", "--without-mingle", "--without-gossip"),
    ]


def broker(program: str, url: str, folder: Path, *, durable: bool) -> list[str]:
    """The password goes in a private file, since any user can read a command line."""
    address, config = urlsplit(url), folder / "broker.conf"
    place = "".join(f"\\x{byte:02x}" for byte in os.fsencode(folder))
    config.write_text(
        f"bind 127.0.0.1\nport {address.port}\nrequirepass {address.password}\n"
        f'dir "{place}"\nlogfile broker.log\nloglevel warning\n'
        f'save ""\nappendonly {"yes" if durable else "no"}\nmaxmemory-policy noeviction\n'
    )
    return [program, str(config)]
