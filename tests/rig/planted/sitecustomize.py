"""Faults for workers that have this folder on PYTHONPATH."""

import os
import signal
import time
from pathlib import Path

if "NIA_QUEUE" in os.environ:
    from nia.infra import tasks

    def planted(handler):
        def handle(job, store):
            from nia.infra import funnel
            from nia.infra.ledger import Outcome

            if seconds := os.environ.get("PLANTED_SLEEP"):
                time.sleep(float(seconds))
                return Outcome()
            if job.stage == "sentiment" and Path(os.environ["PLANTED_POISON"]).exists():
                texts = funnel.texts(store, getattr(job, "revisions", ()))
                if any("POISON" in article.title for batch in texts for article in batch):
                    os.kill(os.getpid(), signal.SIGKILL)
            return handler(job, store)

        return handle

    handles = tasks.handles
    tasks.handles = lambda message: lambda handler: handles(message)(planted(handler))
