"""The process that keeps a broker and the bulk workers alive for as long as a command needs them.

Its standard input and output belong to no terminal. Nothing of it needs draining or saving,
because the ledger holds every open job.
"""

import os
import sys
import time
from pathlib import Path

from nia.infra import commands, logs
from nia.infra.children import Children
from nia.infra.locks import is_locked, locked


def supervise(folder: Path, server: str, lock: int) -> None:
    logs.configure("supervisor")
    broker = commands.broker(server, os.environ["NIA_BROKER_URL"], folder, durable=False)
    children = Children(os.environ, holding=[lock])
    children.start({"broker": broker, "cpu": commands.worker("cpu"), "gpu": commands.worker("gpu")})
    while True:
        time.sleep(0.1)
        with locked(folder / "gate.lock"):
            if not is_locked(folder / "clients.lock"):
                children.__exit__()
                os._exit(0)  # at the gate, so that no command attaches to what is ending
        children.revive()


if __name__ == "__main__":
    supervise(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
