"""Submit a request to the workers, and follow it to its end."""

import logging
import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from nia.contracts.errors import InputError, RunError
from nia.contracts.requests import Request
from nia.infra.broker import Broker
from nia.infra.deployment import Deployment
from nia.infra.progress import StageProgress, progress
from nia.infra.schema import jobs
from nia.infra.store import configured_store

Watcher = Callable[[list[StageProgress]], None]
POLL_SECONDS = 0.1
PATIENCE_SECONDS = 20
log = logging.getLogger(__name__)


class Session:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment, self.broker = deployment, Broker(deployment.broker_url)
        self.store = configured_store()
        if deployment.is_new:
            self.store.ledger.release()

    def wait(self) -> None:
        try:
            self.broker.wait()
        finally:
            self.deployment.check()

    def submit(self, request: Request) -> int:
        self.wait()
        run, first = self.store.ledger.submit(request)
        self.broker.publish(first)
        return run

    def complete(self, run: int, watch: Watcher | None) -> dict[str, Any]:
        """Wait for the run, and return its pins."""

        def is_done() -> bool:
            state, problem = self.store.ledger.state(run)
            if state in ("refused", "failed", "cancelled"):
                raise (InputError if state == "refused" else RunError)(problem)
            return state != "running"

        self.follow([run], jobs.c.run == run, is_done, watch)
        return self.store.run(run).pins

    def follow(
        self,
        runs: list[int],
        shown: sa.ColumnElement[bool],
        is_done: Callable[[], bool],
        watch: Watcher | None,
    ) -> None:
        """Sweep up after dead workers, and ride out a restart of the database, until done."""
        database = self.store.database
        database.patient, patience = True, time.monotonic() + PATIENCE_SECONDS
        while True:
            start = time.monotonic()
            try:
                done = is_done()
                if watch:
                    watch(progress(database, shown))
                if done:
                    return
                if start > patience:
                    patience = float("inf")
                    if not any(stage.seconds for stage in progress(database, shown)):
                        log.warning("No worker has taken this yet. `nia worker` starts one.")
                self.broker.publish(self.store.ledger.sweep(self.broker.depth, *runs))
            except sa.exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            self.deployment.check()
            # Thousands of jobs take time to count, and that time is the workers'.
            time.sleep(min(max(POLL_SECONDS, 20 * (time.monotonic() - start)), 2))
