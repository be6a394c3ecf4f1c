"""A file as each stage's own reader takes it, cut down to what a person can check."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.requests import PreviewRequest
from nia.contracts.results import Preview
from nia.infra.exchanges import NEW_YORK
from nia.infra.tables.reader import Table, read_table
from nia.workers.entities import companies
from nia.workers.exposure import documents
from nia.workers.exposure.dictionary import read_dictionary
from nia.workers.integration import listed
from nia.workers.market import files as prices
from nia.workers.market.factors import read_factors
from nia.workers.news import articles

ROWS, COLUMNS, CHARACTERS, NAMES = 5, 24, 160, 2000


class Read(NamedTuple):
    table: Table
    found: pd.DataFrame
    summary: str
    others: str | None = None
    """What a column of another name is taken for."""
    names: Sequence[str] = ()


def preview(request: PreviewRequest, content: bytes) -> Preview:
    table, found, summary, others, names = KINDS[request.kind](
        request.file.name, content, request.file.timezone or NEW_YORK
    )
    if found.empty:
        table.refuse_problems()
        raise InputError(f"{table.name} has no rows.")
    sample = found.head(ROWS).astype("str").fillna("")
    columns = {
        table.written_as.get(name, name): name if name in table.written_as else others
        for name in sorted(table.frame.columns, key=lambda name: name not in table.written_as)[
            :COLUMNS
        ]
    }
    return Preview(
        summary=summary,
        columns=columns,
        sample=[{str(k): _cut(v) for k, v in row.items()} for row in sample.to_dict("records")],
        bad_rows=len(table.problems),
        problems=[f"Row {row}: {why}" for row, why in sorted(table.problems.items())[:ROWS]],
        names=list(names[:NAMES]),
    )


def _news(name: str, content: bytes, zone: str) -> Read:
    table, rows = read_table(name, content, articles.LAYOUT), []
    for _, article in articles.read_articles(table, zone, collected=True):
        rows.append(article | {"body": article["body"][: CHARACTERS + 1]})
    found = pd.DataFrame(rows, columns=["published", "date_only", "title", "body"])
    return Read(table, *_dated(found, zone, "article"))


def _events(name: str, content: bytes, zone: str) -> Read:
    table = read_table(name, content, listed.LAYOUT)
    found = listed.read_events(table, zone)[0].query("reason == ''").drop(columns="reason")
    return Read(table, *_dated(found, zone, "event"), others="a column of your own")


def _prices(name: str, content: bytes, zone: str) -> Read:
    table = read_table(name, content, prices.LAYOUT)
    found = prices.combine([prices.read_prices(table)]).sort_values("date")
    each = found.groupby("ticker").agg(
        days=("date", "size"), first=("date", "min"), last=("date", "max"), price=("price", "last")
    )
    summary = _span(len(each), "ticker", found["date"])
    others = None if "price" in table.frame else "a ticker's prices"
    shown = each.rename(columns={"price": "last price"}).reset_index()
    return Read(table, shown, summary, others, each.index.tolist())


def _companies(name: str, content: bytes, zone: str) -> Read:
    table = read_table(name, content, companies.LAYOUT)
    rows = [(c.ticker, c.name, c.sector) for c in companies.read_companies(table)]
    found = pd.DataFrame(rows, columns=["ticker", "name", "sector"])
    summary = _count(found["ticker"].nunique(), "ticker")
    return Read(table, found, summary, names=sorted(set(found["sector"]) - {""}))


def _factors(name: str, content: bytes, zone: str) -> Read:
    found, table = read_factors(name, content)
    return Read(table, found.reset_index(), _span(len(found), "day", found.index))


def _documents(name: str, content: bytes, zone: str) -> Read:
    table = read_table(name, content, documents.LAYOUT)
    found = documents.read_documents(table)[["ticker", "day", "body"]]
    return Read(table, found, _span(len(found), "document", found["day"]))


def _dictionary(name: str, content: bytes, zone: str) -> Read:
    themes = read_dictionary(name, content).themes
    rows = [(term, weight, theme) for theme, own in themes.items() for term, weight in own.items()]
    found = pd.DataFrame(rows, columns=["term", "weight", "theme"])
    return Read(Table(name, pd.DataFrame()), found, _count(found["term"].nunique(), "term"))


def _dated(found: pd.DataFrame, zone: str, unit: str) -> tuple[pd.DataFrame, str]:
    """With its first rows' times as the exchange's clock shows them."""
    times, first = pd.to_datetime(found["published"], utc=True), found.head(ROWS)
    written = [
        f"{time:%Y-%m-%d}" if is_date else f"{time.tz_convert(zone):%Y-%m-%d %H:%M %Z}"
        for time, is_date in zip(times, first["date_only"], strict=False)
    ]
    return first.drop(columns="date_only").assign(published=written), _span(len(found), unit, times)


def _span(count: int, unit: str, times: Any) -> str:
    ends = f", from {times.min():%Y-%m-%d} to {times.max():%Y-%m-%d}" if count else ""
    return _count(count, unit) + ends


def _count(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'s' * (count != 1)}"


def _cut(text: str) -> str:
    return text[:CHARACTERS] + "…" * (len(text) > CHARACTERS)


KINDS: dict[str, Callable[[str, bytes, str], Read]] = {
    "news": _news,
    "events": _events,
    "prices": _prices,
    "companies": _companies,
    "factors": _factors,
    "documents": _documents,
    "dictionary": _dictionary,
}
