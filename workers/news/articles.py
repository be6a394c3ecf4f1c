"""A news file's rows, as clean articles."""

import html
import re

import pandas as pd
from xxhash import xxh3_64_intdigest

from nia.infra.tables.reader import Layout, Table
from nia.infra.tables.times import read_times

MAX_ARTICLE_CHARACTERS = 1_000_000
LAYOUT = Layout(
    {
        "id": ("article id", "story id", "guid", "uuid"),
        "published": (
            *("published at", "publish date", "publication date", "date published", "pubdate"),
            *("datetime", "timestamp", "created at", "date", "time"),
        ),
        "time": (),
        "title": ("headline",),
        "body": ("text", "content", "article", "story", "description", "summary"),
        "url": ("link",),
        "source": ("publisher",),
        "category": ("categories", "section"),
    },
    required=[["published"], ["title", "body"]],
)
_BLOCK = r"(?i:</?(?:p|br|div|li|ul|ol|h[1-6]|tr|table|html|body)(?:\s[^<>]*)?/?>)"
_INLINE = r"</?(?:a|b|i|em|strong|span|img|td|th)(?:\s[^<>]*)?/?>"


def read_articles(table: Table, zone: str | None) -> pd.DataFrame:
    """The good rows. The others are left in `table.problems`."""
    published, date_only = read_times(table, "published", zone)
    found = pd.DataFrame({name: table.text(name) for name in ("id", "url", "source", "category")})
    found["id"] = found["id"].mask(found["id"] == "", f"{table.name}:" + found.index.astype("str"))
    found["title"] = _without_markup(table.text("title")).str.replace(r"\s+", " ", regex=True)
    found["body"] = _without_markup(table.text("body"))
    found = found.assign(published=published, date_only=date_only)
    length = found["title"].str.len() + found["body"].str.len()
    table.problems |= dict.fromkeys(found.index[length == 0], "it has neither a title nor a body")
    too_long = found.index[length > MAX_ARTICLE_CHARACTERS]
    table.problems |= dict.fromkeys(
        too_long, f"it is over {MAX_ARTICLE_CHARACTERS:,} characters long"
    )
    found = found.drop(index=list(table.problems), errors="ignore")
    fields = zip(
        *(
            found[name].astype("str").tolist()
            for name in (
                "title",
                "body",
                "id",
                "published",
                "date_only",
                "url",
                "source",
                "category",
            )
        ),
        strict=True,
    )
    revisions, wordings = [], []
    for title, body, *rest in fields:
        text = f"{title}\0{body}".encode()
        revisions.append(_hash(text + "\0".join(["", *rest]).encode()))
        wordings.append(_hash(text.lower().translate(None, b" \t\r\n")))
    return found.assign(revision=revisions, wording=wordings)


def _hash(content: bytes) -> int:
    return xxh3_64_intdigest(content) >> 1


def _without_markup(texts: "pd.Series[str]") -> "pd.Series[str]":
    def clean(text: str) -> str:
        return html.unescape(re.sub(_INLINE, "", re.sub(_BLOCK, "\n\n", text))).strip()

    marked = texts.str.contains(rf"{_BLOCK}|{_INLINE}|&#?\w+;")
    return texts.mask(marked, texts[marked].map(clean)) if marked.any() else texts
