"""Signing in with the token. The browser keeps a signed cookie, and never the token itself."""

import hmac
import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from nia.producers.api.desk import Desk
from nia.producers.gate import COOKIE, SIGNED_IN_SECONDS, signer
from nia.producers.web.replies import go, page

router = APIRouter()


@router.get("/sign-in")
def show(request: Request, desk: Desk) -> Response:
    return page(request, "sign_in", is_wrong=False) if desk.token else go(request, "/")


@router.post("/sign-in")
def sign_in(
    request: Request, desk: Desk, token: Annotated[str, Form()] = "", then: str = "/"
) -> Response:
    if not (desk.token and hmac.compare_digest(token.strip().encode(), desk.token.encode())):
        reply = page(request, "sign_in", is_wrong=True)
        reply.status_code = 403
        return reply
    reply = go(request, then if re.fullmatch(r"/\w[!-~]*", then, re.ASCII) else "/")  # this site's
    reply.set_cookie(
        COOKIE,
        signer(desk.token).sign("in").decode(),
        max_age=SIGNED_IN_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.headers["origin"].startswith("https:"),
    )
    return reply


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    reply = go(request, "/sign-in")
    reply.delete_cookie(COOKIE)
    return reply
