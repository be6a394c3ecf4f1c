"""A collection's history: which arrivals are new, repeats or corrections, and retractions."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from nia.contracts.stream import MAX_ID_CHARACTERS, Enrichment, Receipt, trace
from nia.infra import announcements, listing
from nia.infra.database import now
from nia.infra.schema import articles, collections, entries

Row = Mapping[str, Any]
"""Of `articles`: at least its id, revision, title, wording and time, and its body's opening."""
CORRECTED_WITHIN = timedelta(days=5)

_HISTORY = (
    sa.select(entries, *articles.c["title", "published", "wording"])
    .join_from(entries, articles)
    .where(entries.c.collection == sa.bindparam("name"))
    .where(entries.c.article.in_(sa.bindparam("ids", expanding=True)))
    .order_by(entries.c.article, entries.c.edition)
)
_LAST = sa.select(sa.func.max(entries.c.id))
_GROW = (
    collections.update()
    .where(collections.c.name == sa.bindparam("collection"))
    .values(size=collections.c.size + sa.bindparam("added"))
)


class Entries:
    """Some articles' entries, within one transaction. `save` writes what was added."""

    def __init__(self, db: sa.Connection, collection: str, ids: Sequence[str]) -> None:
        self.db, self.collection = db, collection
        self.history: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for row in db.execute(_HISTORY, {"name": collection, "ids": list(ids)}).mappings():
            self.history[row["article"]].append(dict(row))
        self.last: int = db.scalar(_LAST) or 0
        self.added: list[dict[str, Any]] = []
        self.superseded: list[dict[str, Any]] = []
        self.growth = 0

    def push(self, changes: Sequence[Row | str]) -> list[Receipt | None]:
        """Apply articles and the ids of deletions, in order. None is for an unknown id.

        The last word on an id holds. A word that the store already ends with was delivered
        before, and so were the words on that id that precede it.
        """
        pairs = [(c, None) if isinstance(c, str) else (c["id"], c) for c in changes]
        settled = {id: at for at, (id, row) in enumerate(pairs) if self._stands(id, row)}
        receipts: list[Receipt | None] = []
        for at, (id, row) in enumerate(pairs):
            if at <= settled.get(id, -1) or self._stands(id, row):
                receipts.append(self._receipt(id, "repeat"))
            elif row and self.history[id]:
                receipts.append(self._append(row, "correction"))
            elif row:
                receipts.append(self._append(row, "live"))
            elif self.history[id]:
                receipts.append(self._append(self.history[id][-1] | {"id": id}, "retraction"))
            else:
                receipts.append(None)
        return receipts

    def backfill(self, row: Row) -> str:
        """Add a file's article, and say what it was or why not. It never undoes a later word."""
        if not (earlier := self.history[row["id"]]):
            return self._append(row, "backfill", imported=True).status
        latest = earlier[-1]
        if any(entry["revision"] == row["revision"] for entry in earlier):
            return "repeat"
        if not _is_same_story(row, latest):
            fate = self.backfill({**row, "id": spare_id(row)})
            return "renamed" if fate == "new" else fate
        if latest["kind"] == "retraction":
            return "the article was deleted; only a push brings it back"
        is_retimed = latest["imported"] and row["wording"] == latest["wording"]
        is_tied = latest["imported"] and row["published"] == latest["published"]
        if not (row["published"] > latest["published"] or is_tied or is_retimed):
            return "the collection has a later revision of it"
        self._append(row, "correction" if latest["announcement"] else "backfill", imported=True)
        return "correction"

    def save(self) -> list[int]:
        """Returns the revisions to enrich. A retraction needs no stage, and is announced now."""
        if not self.added:
            return []
        columns = entries.c.keys()
        self.db.execute(entries.insert(), [{c: row[c] for c in columns} for row in self.added])
        if self.superseded:
            links = [{"entry": e["id"], "superseded_by": e["next"]} for e in self.superseded]
            self.db.execute(announcements.UPDATE_ENTRY, links)
        standing = [row for row in self.added if row["kind"] != "retraction"]
        listing.update(self.db, standing, self.superseded)
        pushed = {} if self.added[0]["imported"] else {"last_push": now()}
        self.db.execute(_GROW, {"collection": self.collection, "added": self.growth, **pushed})
        retracted = [row["id"] for row in self.added if row["kind"] == "retraction"]
        announcements.append(self.db, [(entry, "retraction", Enrichment()) for entry in retracted])
        return [row["revision"] for row in standing]

    def _stands(self, id: str, row: Row | None) -> bool:
        if not self.history[id]:
            return False
        latest = self.history[id][-1]
        standing = None if latest["kind"] == "retraction" else latest["revision"]
        return standing == (row["revision"] if row else None)

    def _append(self, row: Row, kind: str, *, imported: bool = False) -> Receipt:
        earlier = self.history[row["id"]]
        self.last += 1
        self.growth += kind != "retraction"
        if earlier:
            self.superseded.append(earlier[-1] | {"next": self.last})
            self.growth -= earlier[-1]["kind"] != "retraction"
        entry = {name: row[name] for name in ("revision", "title", "published", "wording")} | {
            "id": self.last,
            "collection": self.collection,
            "article": row["id"],
            "edition": len(earlier) + 1,
            "kind": kind,
            "imported": imported,
            "received": now(),
            "superseded_by": None,
            "announcement": None,
            "enriched_with": "",
            "words": listing.words(row["title"], row.get("body", "")),
        }
        earlier.append(entry)
        self.added.append(entry)
        return self._receipt(row["id"], "new" if kind in ("live", "backfill") else kind)

    def _receipt(self, id: str, status: Any) -> Receipt:
        entry = self.history[id][-1]
        return Receipt(
            id=id, status=status, revision=entry["edition"], trace=trace(entry["revision"])
        )


def spare_id(row: Row) -> str:
    """For a file's article whose id another story has."""
    return f"{row['id'][: MAX_ID_CHARACTERS - 17]}~{trace(row['revision'])}"


def _is_same_story(row: Row, stored: Row) -> bool:
    """Files that number their rows from 1 share ids, and not stories."""
    if row["published"] == stored["published"] and not row["date_only"]:
        return True
    ours, theirs = (set(re.findall(r"\w+", r["title"].casefold())) for r in (row, stored))
    is_near = abs(row["published"] - stored["published"]) <= CORRECTED_WITHIN
    return is_near and len(ours & theirs) > 2 / 3 * len(ours | theirs)
