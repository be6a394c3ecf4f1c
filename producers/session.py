"""Submit a request to the workers, and follow it to its end."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from nia.contracts.errors import InputError, RunError
from nia.contracts.requests import ScoreRequest, StudyRequest
from nia.infra import settings
from nia.infra.broker import celery_app, is_empty, publish, wait_for_broker
from nia.infra.deployment import Deployment
from nia.infra.ledger import StageProgress
from nia.infra.store import Store

Watcher = Callable[[list[StageProgress]], None]
POLL_SECONDS = 0.1
PATIENCE_SECONDS = 20
log = logging.getLogger(__name__)


class Session:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.store = Store(settings.home())
        if deployment.is_new:
            self.store.ledger.release()

    def complete(
        self, request: StudyRequest | ScoreRequest, watch: Watcher | None
    ) -> dict[str, Any]:
        """Wait for the run, sweeping up after dead workers meanwhile, and return its pins."""
        ledger = self.store.ledger
        with celery_app(self.deployment.broker_url) as app:
            try:
                wait_for_broker(app)
            finally:
                self.deployment.check()
            run, first = ledger.submit(request)
            publish(app, first)
            patience: float | None = time.monotonic() + PATIENCE_SECONDS
            while True:
                state, problem = ledger.state(run)
                if watch:
                    watch(ledger.progress(run))
                if state == "done":
                    return self.store.run(run).pins
                if state != "running":
                    raise (InputError if state == "refused" else RunError)(problem)
                self.deployment.check()
                if patience and time.monotonic() > patience:
                    patience = None
                    if not any(stage.seconds for stage in ledger.progress(run)):
                        log.warning("No worker has taken this run yet. `nia worker` starts one.")
                publish(app, ledger.sweep(run, partial(is_empty, app)))
                time.sleep(POLL_SECONDS)
