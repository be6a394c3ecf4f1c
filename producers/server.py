"""One HTTP server, for the API and for the app's pages."""

import warnings
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Security
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.types import ASGIApp

from nia.contracts.errors import InputError
from nia.contracts.stream import MAX_REQUEST_BYTES
from nia.infra import settings
from nia.infra.deployment import is_free
from nia.producers import service
from nia.producers.api import health, problems
from nia.producers.api.desk import Served
from nia.producers.api.routers import ROUTES
from nia.producers.gate import gated
from nia.producers.guards import check_address
from nia.producers.intake import Intake
from nia.producers.web.routers import PAGES

DESCRIPTION = """With NIA_TOKEN set, send `Authorization: Bearer TOKEN`. \
Long work answers 202 with a job: ask `/v1/jobs/{id}` until its state is not `running`. \
A list gives `items`, and in `next` the `offset` of the next page. \
Errors are `application/problem+json`. It is safe to send any request again."""


def application(served: Served) -> ASGIApp:
    app = FastAPI(
        title="nia",
        version=version("nia"),
        description=DESCRIPTION,
        docs_url=None,  # those pages load their scripts from other hosts
        redoc_url=None,
        max_body_size=MAX_REQUEST_BYTES,
        exception_handlers=problems.HANDLERS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.served = served
    bearer = Security(HTTPBearer(auto_error=False))  # for OpenAPI: the gate checks it
    for router in ROUTES:
        statuses = problems.documented(400, 401, 403, 404, 422, 503)
        app.include_router(router, dependencies=[bearer], responses=statuses)
    app.include_router(health.router, responses=problems.documented(401, 403, 503))
    for router in PAGES:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("nia.infra.views", "templates/static")]))
    # Our contracts are built on first use, which is after FastAPI has stopped hiding this warning.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    return gated(app, served.token)


def serve(host: str, port: int, flower_port: int | None) -> None:
    check_address(host)
    if not is_free(port, host):
        raise InputError(f"Cannot listen on {host}, port {port}. Choose another with --port.")
    store, broker = service.connected("api")
    intake = Intake(store.database, broker)
    uvicorn.run(
        application(Served(store, broker, intake, settings.token(), flower_port)),
        host=host,
        port=port,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
