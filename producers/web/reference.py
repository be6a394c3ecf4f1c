"""The API's docs, rendered from its OpenAPI description. The page needs no other host."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from nia.producers.web.replies import page

router = APIRouter()


@router.get("/docs")
def show(request: Request) -> Response:
    described, tags = request.app.openapi(), defaultdict(list)
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            tags[operation["tags"][0]].append(operation | {"method": method.upper(), "path": path})
    schemas = described["components"]["schemas"]
    return page(request, "reference", info=described["info"], tags=tags, schemas=schemas)
