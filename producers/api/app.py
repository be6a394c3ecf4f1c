"""The HTTP API: its routes, and what stands before all of them."""

import hmac
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from nia.contracts.errors import InputError
from nia.contracts.stream import MAX_REQUEST_BYTES
from nia.infra import settings
from nia.infra.deployment import is_free
from nia.producers import service
from nia.producers.api import articles, health, problems
from nia.producers.api.problems import problem
from nia.producers.guards import check_address, is_foreign
from nia.producers.intake import Intake

OPEN_PATHS = ("/healthz", "/readyz", "/openapi.json")


def application(intake: Intake, token: str | None) -> ASGIApp:
    app = FastAPI(
        title="nia",
        version=version("nia"),
        description="With NIA_TOKEN set, send `Authorization: Bearer TOKEN`.",
        docs_url=None,  # those pages load their scripts from other hosts
        redoc_url=None,
        max_body_size=MAX_REQUEST_BYTES,
        exception_handlers=problems.HANDLERS,
    )
    app.include_router(articles.routes(intake))
    app.include_router(health.routes(intake.database, intake.broker))

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        await (_refusal(scope, token) or app)(scope, receive, send)

    return guarded


def _refusal(scope: Scope, token: str | None) -> Response | None:
    headers = Headers(scope=scope)
    if is_foreign(headers, any_host=bool(token)):
        return problem(403, "Another site may not call this API. Without NIA_TOKEN, use localhost.")
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if (
        token
        and scope["path"] not in OPEN_PATHS
        and not (
            scheme.lower() == "bearer"
            and hmac.compare_digest(given.encode("latin-1"), token.encode())
        )
    ):
        return problem(401, "Send `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})
    if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return problem(413, problems.TOO_LARGE)
    return None


def serve(host: str, port: int) -> None:
    check_address(host)
    if not is_free(port, host):
        raise InputError(f"Cannot listen on {host}, port {port}. Choose another with --port.")
    store, broker = service.connected("api")
    app = application(Intake(store.database, broker), settings.token())
    uvicorn.run(
        app,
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
