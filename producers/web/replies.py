"""What pages answer with."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from nia.contracts.api import Paging
from nia.infra.views import render
from nia.producers.api.desk import LARGEST

PAGE = 30


async def _paging(offset: Annotated[int, Query(ge=0, le=LARGEST)] = 0) -> Paging:
    return Paging(offset=offset, limit=PAGE)


Paged = Annotated[Paging, Depends(_paging)]


def page(request: Request, template: str, **context: Any) -> Response:
    """`template` is in the folder `app`."""

    def here(**changes: object) -> str:
        url = request.url.include_query_params(**changes)
        return f"?{url.query}"

    shell = {
        "path": request.scope["path"],
        "query": request.query_params,
        "here": here,
        "page_size": PAGE,
        "signs_out": bool(request.app.state.served.token),
    }
    return HTMLResponse(render(f"app/{template}.html", **shell, **context))


def go(request: Request, path: str, **query: object) -> Response:
    """To another page, whether a plain form asked or htmx did."""
    address = f"{path}?{urlencode(query, doseq=True)}" if query else path
    if "hx-request" in request.headers:
        return Response(status_code=204, headers={"HX-Redirect": address})
    return RedirectResponse(address, 303)


def refresh() -> Response:
    return Response(status_code=204, headers={"HX-Refresh": "true"})
