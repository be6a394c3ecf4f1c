"""Errors, as `application/problem+json` (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from nia.contracts.base import Contract
from nia.contracts.errors import InputError, RunError
from nia.contracts.stream import MAX_REQUEST_BYTES
from nia.producers.validation import explain

MEDIA_TYPE = "application/problem+json"
TOO_LARGE = f"A request may be {MAX_REQUEST_BYTES >> 20} MB. Send fewer articles at a time."
RETRY = {"Retry-After": "5"}


class Problem(Contract):
    title: str
    status: int
    detail: str


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    content = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(content.model_dump(), status, headers, MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {s: {"description": HTTPStatus(s).phrase, "content": content} for s in statuses}


async def _refused(_: Request, error: HTTPException) -> Response:
    detail = TOO_LARGE if error.status_code == 413 else error.detail
    return problem(error.status_code, detail, error.headers)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return problem(415, "Send JSON, with `Content-Type: application/json`.")
    if (first := error.errors()[0])["type"] == "json_invalid":
        fault = f"{first['ctx']['error']}, at character {first['loc'][-1]}"
        return problem(400, f"The body is not JSON: {fault}.")
    # The first part of a place is "body" or "path", and a body's second is "one" or "many".
    faults = [e | {"loc": e["loc"][1 + (e["loc"][0] == "body") :]} for e in error.errors()]
    return problem(422, explain(faults))


async def _mistaken(_: Request, error: InputError) -> Response:
    return problem(422, str(error))


async def _unavailable(*_: object) -> Response:
    return problem(503, "The store is out of reach. It is safe to send this again.", RETRY)


HANDLERS: dict[Any, Any] = {
    HTTPException: _refused,
    RequestValidationError: _invalid,
    InputError: _mistaken,
} | dict.fromkeys((RunError, exc.OperationalError, exc.TimeoutError), _unavailable)
