"""Flower. With no password it is on loopback, read-only, and closed to other sites' pages."""

import os
from typing import Any

from flower.app import Flower
from flower.options import default_options as options
from flower.urls import settings as page_settings
from kombu import Queue
from tornado.web import ErrorHandler

from nia.contracts.errors import InputError
from nia.contracts.messages import QUEUES
from nia.infra import logs, settings
from nia.infra.broker import Broker
from nia.infra.deployment import required_broker
from nia.producers.guards import is_foreign, is_loopback

USER = "nia"


class _Guarded(Flower):  # type: ignore[misc]
    def find_handler(self, request: Any, **more: Any) -> Any:
        if not options.basic_auth and is_foreign(request.headers, any_host=False):
            return self.get_handler_delegate(request, ErrorHandler, {"status_code": 403})
        return super().find_handler(request, **more)


def serve(host: str, port: int) -> None:
    password = settings.flower_password()
    if not (password or is_loopback(host)):
        raise InputError(f"Set NIA_FLOWER_PASSWORD before Flower listens on {host}.")
    logs.configure("flower")
    options.address, options.port = host, port
    options.basic_auth, options.read_only = [f"{USER}:{password}"] if password else [], not password
    options.max_tasks, options.purge_offline_workers = 10_000, 600
    options.tasks_columns = "name,state,args,received,runtime,exception,result"
    os.environ["FLOWER_UNAUTHENTICATED_API"] = str(not password)
    app = Broker(required_broker()).app
    app.conf.update(task_queues=list(map(Queue, QUEUES)))  # shown even while they have no worker
    flower = _Guarded(capp=app, options=options, **page_settings)
    flower.start_http_server()
    flower.start()
