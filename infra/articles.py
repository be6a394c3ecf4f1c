"""An article as the store keeps it. A pushed one and a file's row with its content are one."""

import html
import re
from datetime import UTC, datetime
from typing import Any

from xxhash import xxh3_64_intdigest

from nia.contracts.errors import InputError
from nia.contracts.stream import Article

_BLOCK = r"(?i:</?(?:p|br|div|li|ul|ol|h[1-6]|tr|table|html|body)(?:\s[^<>]*)?/?>)"
_INLINE = r"</?(?:a|b|i|em|strong|span|img|td|th)(?:\s[^<>]*)?/?>"
_MARKUP = re.compile(rf"{_BLOCK}|{_INLINE}|&#?\w+;")
DETAILS = ("url", "source", "category", "tickers")


def stored(
    id: str,
    published: datetime,
    date_only: bool,
    title: str,
    body: str,
    *details: str,
    clock: datetime | None = None,
) -> dict[str, Any]:
    """A row of `articles`, but for `received`. With no `id`, its content gives it one.

    `clock` is the time as written. So a file that is read again in another zone corrects itself.
    """
    title, body = " ".join(_text(title).split()), _text(body)
    if not (title or body):
        raise InputError("it has neither a title nor a body")
    published, text = published.astimezone(UTC), f"{title}\0{body}".encode()
    id = _plain(id) or f"{_hash(text + (clock or published).isoformat().encode()):016x}"
    row = dict(zip(DETAILS, map(_plain, details), strict=True))
    row["tickers"] = "|".join(re.findall(r"""[^\s,;|"'\[\]](?:[^,;|"'\[\]]*\w)?""", row["tickers"]))
    rest = "\0".join(["", id, published.isoformat(), str(date_only), *row.values()])
    return row | {
        "revision": _hash(text + rest.encode()),
        "wording": _hash(text.lower().translate(None, b" \t\r\n")),
        "id": id,
        "published": published,
        "date_only": date_only,
        "title": title,
        "body": body,
    }


def pushed(article: Article) -> dict[str, Any]:
    texts = article.title, article.body, article.url, article.source, article.category
    tickers = "|".join(article.tickers or ())
    return stored(article.id, article.published, False, *(text or "" for text in texts), tickers)


def categories(cell: str) -> set[str]:
    return {part.strip().casefold() for part in (cell, *re.split(r"[|;,]", cell))}


def _plain(text: str) -> str:
    return text.replace("\0", "").strip()  # PostgreSQL's text cannot hold NUL


def _text(text: str) -> str:
    for _ in range(3):  # feeds escape their HTML twice, and an export must import unchanged
        if not (("<" in text or "&" in text) and _MARKUP.search(text)):
            break
        try:
            text = html.unescape(re.sub(_INLINE, "", re.sub(_BLOCK, "\n\n", text)))
        except ValueError as error:
            raise InputError("it has an HTML entity with thousands of digits") from error
    return _plain(text)


def _hash(content: bytes) -> int:
    return xxh3_64_intdigest(content) >> 1
