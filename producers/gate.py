"""What stands before every route and page: who may call, and what a browser may do with a reply."""

import hmac
from urllib.parse import quote

from itsdangerous import TimestampSigner
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nia.contracts.requests import MAX_FILE_BYTES
from nia.contracts.stream import MAX_REQUEST_BYTES
from nia.producers.api.problems import FOR_PROGRAMS, TOO_LARGE, problem
from nia.producers.guards import is_foreign
from nia.producers.web.replies import go

COOKIE, SIGNED_IN_SECONDS = "nia", 7 * 86_400
OPEN_PATHS = ("/healthz", "/readyz", "/openapi.json", "/docs", "/sign-in")
UPLOADING = ("/v1/uploads", "/files")
HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


def gated(app: ASGIApp, token: str | None) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        await (_refusal(Request(scope), token) or app)(scope, receive, with_headers)

    return guarded


def signer(token: str) -> TimestampSigner:
    """A new token signs everyone out."""
    return TimestampSigner(token, salt="nia sign-in")


def _refusal(request: Request, token: str | None) -> Response | None:
    headers, path, query = request.headers, request.scope["path"], request.scope["query_string"]
    is_page = not path.startswith(FOR_PROGRAMS)
    # A browser names the origin of every POST. So no other site can forge one.
    is_unsigned = request.method not in ("GET", "HEAD") and "origin" not in headers
    if is_foreign(headers, any_host=bool(token)) or (is_page and is_unsigned):
        detail = "Another site may not call this server. Without NIA_TOKEN, use localhost."
        return problem(request, 403, detail)
    if token and path not in OPEN_PATHS and not path.startswith("/static/"):
        scheme, _, given = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and hmac.compare_digest(
            given.encode("latin-1"), token.encode()
        )
        cookie = "" if is_unsigned else request.cookies.get(COOKIE, "")
        if not (has_token or signer(token).validate(cookie, SIGNED_IN_SECONDS)):
            if not is_page:
                detail = "Send `Authorization: Bearer TOKEN`."
                return problem(request, 401, detail, {"WWW-Authenticate": "Bearer"})
            is_visit = request.method == "GET" and "hx-request" not in headers
            wanted = quote(path) + f"?{query.decode('latin-1')}" * bool(query)
            return go(request, "/sign-in", then=wanted if is_visit else "/")
    if "\0" in path or b"%00" in query:  # which PostgreSQL refuses
        return problem(request, 422, "The address has a control character.")
    limit = MAX_FILE_BYTES if path in UPLOADING else MAX_REQUEST_BYTES
    if int(headers.get("content-length", 0)) > limit:
        return problem(request, 413, TOO_LARGE)
    return None
