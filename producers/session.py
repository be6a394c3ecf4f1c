"""Submit a request to the workers, and follow it to its end."""

import time
from collections.abc import Callable
from typing import Any

from kombu.exceptions import OperationalError

from nia.contracts.errors import InputError, RunError
from nia.contracts.requests import ScoreRequest, StudyRequest
from nia.infra import settings
from nia.infra.broker import celery_app, publish
from nia.infra.deployment import Deployment
from nia.infra.ledger import StageProgress
from nia.infra.store import Store

Watcher = Callable[[list[StageProgress]], None]
POLL_SECONDS = 0.1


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
        with celery_app(self.deployment.broker_url) as app, app.connection_for_write() as broker:

            def is_empty(queue: str) -> bool:
                try:
                    return not broker.default_channel.queue_declare(queue).message_count
                except (OperationalError, *broker.connection_errors):
                    return False

            try:
                broker.ensure_connection(
                    timeout=15, interval_start=0.05, interval_step=0.05, interval_max=1
                )
            except OperationalError as error:
                self.deployment.check()
                raise RunError(f"Cannot reach the broker at {broker.as_uri()}: {error}") from error
            run, first = ledger.submit(request)
            publish(app, first)
            while True:
                state, problem = ledger.state(run)
                if watch:
                    watch(ledger.progress(run))
                if state == "done":
                    return self.store.run(run).pins
                if state != "running":
                    raise (InputError if state == "refused" else RunError)(problem)
                self.deployment.check()
                publish(app, ledger.sweep(run, is_empty))
                time.sleep(POLL_SECONDS)
