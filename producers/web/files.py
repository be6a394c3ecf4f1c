"""Uploading files, checking how they were read, and importing news."""

import re
from pathlib import PurePath
from typing import Annotated
from urllib.parse import quote
from zoneinfo import ZoneInfo, available_timezones

from fastapi import APIRouter, Form, Request, Response, UploadFile

from nia.contracts.api import Import
from nia.contracts.errors import InputError
from nia.contracts.requests import MAX_FILE_BYTES, FileKind
from nia.contracts.stream import collection_name
from nia.infra.exchanges import NEW_YORK
from nia.producers.api import collections, jobs, studies, uploads
from nia.producers.api.desk import ALL, Desk, Number
from nia.producers.study_file import checked
from nia.producers.web.replies import Paged, go, page

ZONES = [
    "UTC",
    *sorted(zone for zone in available_timezones() if re.match(r"(?!Etc)[A-Z]\w+/", zone)),
]
router = APIRouter()


@router.get("/files")
def list_files(request: Request, desk: Desk, paging: Paged) -> Response:
    return page(
        request, "files", files=uploads.list_uploads(desk, paging), zones=ZONES, zone=NEW_YORK
    )


@router.post("/files", max_body_size=MAX_FILE_BYTES)
def upload(
    request: Request,
    desk: Desk,
    file: list[UploadFile],
    kind: Annotated[FileKind, Form()],
    timezone: Annotated[ZoneInfo, Form()],
) -> Response:
    kept = [uploads.upload_file(desk, one, kind, timezone) for one in file]
    return go(request, f"/files/{quote(kept[0].name)}" if len(kept) == 1 else "/files")


@router.get("/files/{name:path}")
def show_file(request: Request, desk: Desk, name: str) -> Response:
    file = uploads.get_upload(desk, name)
    return page(
        request,
        "file",
        file=file,
        job=file.job and jobs.get_job(desk, file.job.id),
        news=uploads.list_uploads(desk, ALL, "news").items,
        companies=uploads.list_uploads(desk, ALL, "companies").items,
        collections=collections.names(desk),
        suggested=re.sub(r"[^a-z0-9]+", "-", PurePath(name).stem.lower())[:64].strip("-") or "news",
    )


@router.delete("/files/{name:path}")
def remove(request: Request, desk: Desk, name: str) -> Response:
    uploads.remove_upload(desk, name)
    return go(request, "/files")


@router.post("/imports")
def import_news(
    request: Request,
    desk: Desk,
    collection: Annotated[str, Form()],
    files: Annotated[list[str] | None, Form()] = None,
    companies: Annotated[str, Form()] = "",
) -> Response:
    if not files:
        raise InputError("Choose a file to import.")
    wanted = checked(Import, {"files": files, "companies": companies or None})
    job = collections.import_news(desk, collection_name("-".join(collection.split())), wanted)
    return go(request, f"/imports/{job.id}")


@router.get("/imports/{id}")
def show_import(request: Request, desk: Desk, id: Number) -> Response:
    job = studies.of_kind(desk, id, "import")
    return page(request, "import", job=job, imported=desk.store.run(id).pins.get("imported"))
