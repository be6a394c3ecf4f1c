"""A news file's rows, as clean articles."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.stream import MAX_ARTICLE_CHARACTERS, MAX_ID_CHARACTERS
from nia.infra.articles import DETAILS, stored
from nia.infra.tables.reader import Layout, Table
from nia.infra.tables.times import read_times

ROWS_AT_ONCE = 2000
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
        "tickers": (),
    },
    required=[["published"], ["title", "body"]],
)


def read_articles(
    table: Table, zone: str | None, *, collected: bool = False
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The good rows, by number. The others are left in `table.problems`.

    A row with no id is named by its place; or, for a collection, by its content, so that
    tomorrow's file of the same name does not correct today's.
    """
    if "sequence" in table.frame and (table.text("kind") == "retraction").any():
        raise InputError(
            f"{table.name} is a log of announcements, with deleted articles in it. "
            "Export the collection without --after."
        )
    ids = table.text("id")
    if ids.str.fullmatch(r"(\d+\.0)?").all():  # as pandas saves whole numbers beside a gap
        ids = ids.str.removesuffix(".0")
    published, date_only = read_times(table, "published", zone)
    texts = {name: table.text(name) for name in ("title", "body", *DETAILS)}
    found = pd.DataFrame({"id": ids, "at": published, "date_only": date_only, **texts})
    clocks = {}
    if collected:
        if (ids == "").any():
            clocks = read_times(table, "published", "UTC")[0].to_dict()
        too_long = found["id"].str.len() > MAX_ID_CHARACTERS
        table.flag(too_long, "id", f"is over {MAX_ID_CHARACTERS} characters long")
    else:
        places = f"{table.name}:" + found.index.astype("str")
        found["id"] = found["id"].mask(found["id"] == "", places)
    length = found["title"].str.len() + found["body"].str.len()
    table.problems |= dict.fromkeys(
        found.index[length > MAX_ARTICLE_CHARACTERS],
        f"it is over {MAX_ARTICLE_CHARACTERS:,} characters long",
    )
    for start in range(0, len(found), ROWS_AT_ONCE):
        part = found.iloc[start : start + ROWS_AT_ONCE]
        columns = [part[name].tolist() for name in part]
        columns[1] = part["at"].dt.to_pydatetime().tolist()
        for row, *cells in zip(part.index.tolist(), *columns, strict=True):
            if row not in table.problems:
                try:
                    yield row, stored(*cells, clock=clocks.get(row))
                except InputError as error:
                    table.problems[row] = str(error)
