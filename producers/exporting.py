"""`nia export`. It reads the store, and needs no workers."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nia.contracts.errors import InputError
from nia.contracts.stream import Enriched, collection_name
from nia.infra import announcements, collection
from nia.infra.database import Database, now
from nia.infra.store import configured_store
from nia.producers.outputs import check_table, prepare, replacing

NESTED = ("tickers", "mentions", "impact", "versions")


class Exported(NamedTuple):
    lines: int
    unenriched: int
    sequence: int
    """The last announcement that it reflects."""


def export(name: str, out: Path, as_of: str | None, after: int | None) -> Exported:
    if as_of and after is not None:
        raise InputError("Give --as-of or --after, not both.")
    name, database = collection_name(name), configured_store().database
    with database.connect() as db:
        collection.existing(db, name)
        sequence = db.execute(announcements.LAST).scalar_one()
    if after is None:
        pages = announcements.known(database, name, _moment(as_of) if as_of else now())
    elif after > sequence:
        raise InputError(f"--after {after}: this store's last sequence number is {sequence}.")
    else:
        pages = _since(database, name, after, sequence)
    check_table(out)
    prepare([out], [])
    is_lines, enriched, rows = out.suffix.lower() == ".jsonl", Counter[bool](), []
    with replacing(out) as file:
        for article in chain.from_iterable(pages):
            enriched[article.enriched] += 1
            if is_lines:
                file.write(f"{article.model_dump_json()}\n".encode())
            else:
                rows.append(article.model_dump(mode="json"))
        if not is_lines:
            file.write(_table(out.name, rows))
    return Exported(enriched.total(), enriched[False], sequence)


def _since(database: Database, name: str, after: int, last: int) -> Iterator[list[Enriched]]:
    while after < last and (page := announcements.after(database, after, name)):
        yield [article for article in page if (article.sequence or 0) <= last]
        after = page[-1].sequence or last


def _table(name: str, rows: list[dict[str, object]]) -> bytes:
    import pandas as pd

    from nia.infra.tables.writer import write_table

    frame = pd.DataFrame(rows, columns=list(Enriched.model_fields))
    frame = frame.assign(**{column: frame[column].map(json.dumps) for column in NESTED})
    return write_table(name, frame.astype({"topic": "Int64", "sequence": "Int64"}))


def _moment(text: str) -> datetime:
    """A bare date is that day's end, in UTC."""
    try:
        if len(plain := text.strip().upper()) <= 10:
            return datetime.combine(date.fromisoformat(plain), time.max, UTC)
        if (moment := datetime.fromisoformat(plain)).tzinfo:
            return moment.astimezone(UTC)
    except ValueError, OverflowError:
        pass
    raise InputError(
        f"--as-of {text}: write a time with its offset, like 2027-01-04T09:30:00-05:00 or "
        "2027-01-04T14:30Z, or a date like 2027-01-04."
    )
