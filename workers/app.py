"""The Celery app of every worker. A stage's code is imported when its first job arrives."""

from nia.infra import settings
from nia.infra.broker import celery_app
from nia.infra.tasks import register_tasks

app = celery_app(settings.broker_url())
app.conf.imports = [__name__]  # a spawned child gets a copy of the app, without its tasks
register_tasks(handlers="nia.workers.{stage}.tasks")
