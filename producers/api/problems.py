"""Errors, as `application/problem+json` (RFC 9457), or as a page where a page was asked for."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from nia.contracts.base import Contract
from nia.contracts.errors import InputError, RunError
from nia.contracts.requests import MAX_FILE_BYTES
from nia.contracts.stream import MAX_REQUEST_BYTES
from nia.infra.views import render
from nia.producers.validation import explain

MEDIA_TYPE = "application/problem+json"
TOO_LARGE = (
    f"A request may be {MAX_REQUEST_BYTES >> 20} MB, and an upload {MAX_FILE_BYTES >> 30} GB. "
    "Send less at a time."
)
FOR_PROGRAMS = ("/v1/", "/healthz", "/readyz", "/metrics", "/openapi.json")
RETRY = {"Retry-After": "5"}
_TAGS = ("one", "many", "is", "is not")
"""Of our unions' sides, which pydantic puts in a fault's place."""


class Problem(Contract):
    title: str
    status: int
    detail: str


def problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    content = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    if request.scope["path"].startswith(FOR_PROGRAMS):
        return JSONResponse(content.model_dump(), status, headers, MEDIA_TYPE)
    if "hx-request" in request.headers:  # the page stays, with what was typed in it
        return Response(detail, status, headers, "text/plain")
    return HTMLResponse(render("app/problem.html", problem=content), status, headers)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {s: {"description": HTTPStatus(s).phrase, "content": content} for s in statuses}


STARTS_JOB: dict[str, Any] = {"status_code": 202, "responses": documented(413, 415, 429)}
"""Of a route that starts a job."""


async def _refused(request: Request, error: HTTPException) -> Response:
    detail = TOO_LARGE if error.status_code == 413 else error.detail
    return problem(request, error.status_code, detail, error.headers)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return problem(request, 415, "Send JSON, with `Content-Type: application/json`.")
    if (first := error.errors()[0])["type"] == "json_invalid":
        fault = f"{first['ctx']['error']}, at character {first['loc'][-1]}"
        return problem(request, 400, f"The body is not JSON: {fault}.")
    faults = [
        e | {"loc": [part for part in e["loc"][1:] if part not in _TAGS]} for e in error.errors()
    ]
    return problem(request, 422, explain(faults))


async def _mistaken(request: Request, error: InputError) -> Response:
    return problem(request, 422, str(error))


async def _unavailable(request: Request, _: Exception) -> Response:
    detail = "The store is out of reach. It is safe to send this again."
    return problem(request, 503, detail, RETRY)


HANDLERS: dict[Any, Any] = {
    HTTPException: _refused,
    RequestValidationError: _invalid,
    InputError: _mistaken,
} | dict.fromkeys((RunError, exc.OperationalError, exc.TimeoutError), _unavailable)
