"""Uploads: the only files that a caller's study can name."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from fastapi import APIRouter, Form, HTTPException, UploadFile

from nia.contracts.api import File, FileDetail, Page
from nia.contracts.errors import InputError
from nia.contracts.requests import MAX_FILE_BYTES, FileKind, PreviewRequest, Scorer, Upload
from nia.contracts.sentiment import SMALL_ENCODER, Labels
from nia.infra import settings
from nia.infra.database import now
from nia.infra.schema import runs, uploads
from nia.infra.store import Store
from nia.producers.api import jobs
from nia.producers.api.desk import Desk, Paged
from nia.producers.api.problems import documented
from nia.producers.uploads import Files, own_scorer, scorer

MAX_NAME = 200
router = APIRouter(prefix="/v1/uploads", tags=["uploads"])


class Uploaded(Files):
    """No name reaches the server's disk or a model hub, unless the operator has listed it."""

    def __init__(self, store: Store) -> None:
        self.store, self.artefacts = store, store.artefacts

    def matching(self, pattern: str, key: str) -> list[Upload]:
        rows = self.store.database.rows(
            sa.select(*uploads.c["name", "key", "timezone"]).order_by("name")
        )
        found = [row for row in rows if row.name == pattern]
        if not (found := found or [row for row in rows if fnmatchcase(row.name, pattern)]):
            raise InputError(f"{key}: no upload is named {pattern!r}. Upload it first.")
        return [Upload(**row._asdict()) for row in found]

    def scorer(self, name: str, labels: Labels) -> Scorer:
        if own_scorer(name) or name in settings.allowed_models():
            return scorer(name, labels, Path(), self.store.artefacts)
        if not (keys := self.store.values(sa.select(uploads.c.key).filter_by(name=name))):
            raise InputError(
                f"The sentiment model {name!r} is not built-in, lexicon or an uploaded word list. "
                "The operator can allow others, in NIA_MODELS."
            )
        return Scorer(name=name, kind="lexicon", files=(Upload(name=name, key=keys[0]),))

    def check_encoder(self, name: str) -> None:
        if name not in (SMALL_ENCODER, *settings.allowed_models()):
            raise InputError(f"The operator has not allowed the encoder {name!r}, in NIA_MODELS.")


@router.post("", status_code=202, max_body_size=MAX_FILE_BYTES, responses=documented(400, 413, 429))
def upload_file(
    desk: Desk,
    file: UploadFile,
    kind: Annotated[FileKind, Form(description="`other` gets no preview.")],
    timezone: Annotated[
        ZoneInfo | None,
        Form(description="Of times that carry none. Default: the study's or the collection's."),
    ] = None,
) -> File:
    """Store a file under its name, in place of any other of that name, and start its preview."""
    return keep(desk, file.filename or "", file.file.read(), kind, timezone)


def keep(
    desk: Desk, name: str, content: bytes, kind: FileKind, timezone: ZoneInfo | None = None
) -> File:
    name = name.strip()
    parts = name.replace("\\", "/").split("/")
    if not name.isprintable() or len(name) > MAX_NAME or {"", ".", ".."} & set(parts):
        raise InputError(
            f"Name the file in up to {MAX_NAME} characters, like news.csv or prices/BAC.csv."
        )
    if not content:
        raise InputError(f"{name} is empty.")
    zone = timezone.key if timezone and kind in ("news", "events") else None
    file = Upload(name=name, key=desk.store.artefacts.put(content), timezone=zone)
    job = None if kind == "other" else jobs.submit(desk, PreviewRequest(file=file, kind=kind)).id
    row = {"kind": kind, "size": len(content), "created": now(), "preview": job}
    with desk.database.transaction() as db:
        db.execute(uploads.delete().filter_by(name=name))
        db.execute(uploads.insert(), dict(file) | row)
    return _files(desk, uploads.select().filter_by(name=name))[0]


@router.get("")
def list_uploads(desk: Desk, page: Paged, kind: FileKind | None = None) -> Page[File]:
    """Newest first."""
    query = uploads.select().order_by(uploads.c.created.desc(), uploads.c.name)
    query = query.filter_by(kind=kind) if kind else query
    return page.of(lambda start, stop: _files(desk, query.slice(start, stop)))


@router.get("/{name:path}", responses=documented(404))
def get_upload(desk: Desk, name: str) -> FileDetail:
    """With how its columns were read, once its job is done."""
    if not (found := _files(desk, uploads.select().filter_by(name=name))):
        raise HTTPException(404, "There is no upload of that name.")
    preview = desk.store.run(job.id).pins.get("preview") if (job := found[0].job) else None
    return FileDetail(**dict(found[0]), preview=preview)


@router.delete("/{name:path}", status_code=204)
def remove_upload(desk: Desk, name: str) -> None:
    """Forget the name. The content stays, as does what was imported or studied with it."""
    with desk.database.transaction() as db:
        db.execute(uploads.delete().filter_by(name=name))


def _files(desk: Desk, query: sa.Select[*tuple[Any, ...]]) -> list[File]:
    rows = desk.database.rows(query)
    previews = runs.c.id.in_([row.preview for row in rows])
    reading = {job.id: job for job in jobs.matching(desk, previews, stop=len(rows))}
    return [
        File(
            name=row.name,
            kind=row.kind,
            size=row.size,
            sha256=row.key,
            timezone=row.timezone,
            created=row.created,
            job=reading.get(row.preview),
        )
        for row in rows
    ]
