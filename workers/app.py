"""The Celery app of every worker. A stage's code is imported when its first job arrives."""

import logging
import os
from importlib import import_module

from celery import signals

from nia.infra import logs, settings
from nia.infra.broker import celery_app
from nia.infra.tasks import register_tasks, worker_store

HANDLERS = "nia.workers.{stage}.tasks"
QUEUE = os.environ.get("NIA_QUEUE", "")
LIVE_STAGES = {"cpu.live": ("entities", "topics", "stream"), "gpu.live": ("sentiment", "stream")}

app = celery_app()
app.conf.update(broker_url=settings.broker_url())
app.conf.imports = [__name__]  # a spawned child gets a copy of the app, without its tasks
register_tasks(HANDLERS)
if QUEUE:  # before Celery's first warning
    logs.configure(QUEUE)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # or Celery sets up its own


@signals.worker_process_init.connect
def _warm_up(**_: object) -> None:
    """So that the first live article waits for no import and no model."""
    for stage in LIVE_STAGES.get(QUEUE, ()):
        if warm_up := getattr(import_module(HANDLERS.format(stage=stage)), "warm_up", None):
            warm_up(worker_store())
    logging.getLogger(__name__).info("ready")
