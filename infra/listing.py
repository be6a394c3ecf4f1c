"""A collection's articles by time, and the search of their headlines and openings."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from nia.infra.schema import listing

OPENING = 400
"""Characters of the body that a search sees. A search takes as long as there are to read."""
_WORD = re.compile(r"[^\W_]+")
_REMOVE = listing.delete().filter_by(
    collection=sa.bindparam("name"), published=sa.bindparam("time"), entry=sa.bindparam("id")
)


def words(title: str, body: str) -> str:
    return " ".join(["", *dict.fromkeys(_WORD.findall(f"{title} {body[:OPENING]}".casefold()))])


def update(
    db: sa.Connection, added: Sequence[Mapping[str, Any]], gone: Sequence[Mapping[str, Any]]
) -> None:
    """Both are entries. One may be in both."""
    if added:
        kept = ("collection", "published", "revision", "words")
        db.execute(listing.insert(), [{k: e[k] for k in kept} | {"entry": e["id"]} for e in added])
    if gone:
        rows = [{"name": e["collection"], "time": e["published"], "id": e["id"]} for e in gone]
        db.execute(_REMOVE, rows)


def stems(search: str) -> list[str]:
    """How a word must start to match. "Recalls" should find "recall" and "recalled"."""
    found = _WORD.findall(search.casefold())
    return [word[:-1] if len(word) > 4 and word.endswith("s") else word for word in found]


def matching(name: str, search: str = "") -> sa.Select[*tuple[Any, ...]]:
    """The entries that have every word, newest first."""
    query = sa.select(listing.c.entry).filter_by(collection=name)
    query = query.where(*(listing.c.words.like(f"% {stem}%") for stem in stems(search)))
    return query.order_by(listing.c.published.desc(), listing.c.entry.desc())
