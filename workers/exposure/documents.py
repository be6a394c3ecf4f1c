"""Users' files: documents to score, libraries to learn from, and panels of other measures."""

import re

import pandas as pd

from nia.contracts.errors import InputError
from nia.infra.exchanges import symbol
from nia.infra.tables.numbers import read_numbers
from nia.infra.tables.reader import Layout, Table, read_table, table_of, unpack
from nia.infra.tables.text import decode
from nia.infra.tables.times import read_dates
from nia.workers.news import articles

FREQUENCIES = {"month": "M", "quarter": "Q", "year": "Y"}
_NEWS = articles.LAYOUT.columns
_TICKER = ("symbol", "firm", "company", "gvkey", "cik", "permno")
_TEXTS = {"title": _NEWS["title"], "body": (*_NEWS["body"], "transcript")}
TEXTS = Layout(_TEXTS, [["body", "title"]])
CLASSED = Layout({**_TEXTS, "class": ("label", "theme", "topic", "category")}, TEXTS.required)
LAYOUT = Layout(
    {"ticker": _TICKER, "published": (*_NEWS["published"], "call date"), "sector": (), **_TEXTS},
    [["ticker"], ["published"], ["body", "title"]],
)


def read_documents(table: Table) -> pd.DataFrame:
    """The good rows' `ticker, day, sector, title, body`. A day is as written, in its own zone."""
    names = ("ticker", "sector", "title", "body")
    found = pd.DataFrame({name: table.text(name) for name in names})
    found = found.assign(ticker=found["ticker"].str.upper(), day=read_dates(table, "published"))
    if "body" in table.frame:
        found["title"] = ""
    table.flag(~found["ticker"].str.contains(r"\w"), "ticker", "is no ticker")
    table.flag((found["title"] == "") & (found["body"] == ""), "body", "")
    found = found[~found.index.isin(list(table.problems))]
    if found.empty:
        table.refuse_problems()
        raise InputError(f"{table.name} has no rows.")
    return found


def by_firm(documents: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each of a document's tickers, each spelt in one way; and the repeats."""
    found = documents.assign(ticker=documents["ticker"].str.findall(r"[^\s,;|][^,;|]*"))
    found = found.explode("ticker", ignore_index=True)
    found["ticker"] = found["ticker"].astype("str").str.strip()
    for name, same in (("ticker", symbol), ("sector", str.casefold)):
        found[name] = found[name].groupby(found[name].map(same)).transform("first")
    is_repeat = found.duplicated(["ticker", "day", "wording"])
    repeats = found.loc[is_repeat, ["file", "row"]].assign(reason="repeats an earlier document")
    return found[~is_repeat].drop(columns="wording"), repeats


def read_library(name: str, content: bytes) -> pd.DataFrame:
    """`title, body, class`. A .txt or .md file is one text. A file with no classes is one class."""
    ending, content = unpack(name, content)
    own = re.sub(r"(?i).*[/\\]|\.\w+(?:\.gz)?$", "", name)
    if ending in (".txt", ".md"):
        return pd.DataFrame({"title": [""], "body": [decode(content)], "class": [own]})
    table = table_of(name, ending, content, CLASSED)
    table.refuse_problems()
    found = pd.DataFrame({column: table.text(column) for column in CLASSED.columns})
    return found if "class" in table.frame else found.assign(**{"class": own})


def read_panel(name: str, content: bytes, column: str, *, of_firms: bool) -> pd.DataFrame:
    """`ticker, period, value`. With no tickers, it is one series, and they are empty."""
    periods = ("quarter", "month", "date", "year")
    wanted = {"ticker": _TICKER, "period": periods, "value": (column, "value")}
    table = read_table(name, content, Layout(wanted, [["period"], *[["ticker"]] * of_firms]))
    others = table.frame.columns.drop(["ticker", "period"], errors="ignore")
    if "value" not in others and len(others) != 1:
        raise InputError(
            f"{name} needs a column named {column}, or only one besides ticker and period."
        )
    values = read_numbers(table, "value" if "value" in others else others[0])
    found = pd.DataFrame(
        {"ticker": table.text("ticker").str.upper(), "period": _periods(table), "value": values}
    )
    table.refuse_problems()
    if (found := found.dropna()).empty:
        raise InputError(f"{name} has no values.")
    return found


def _periods(table: Table) -> pd.Series[pd.Period]:
    """All as 2009Q1, as 2009-01 or as 2009; or else dates."""
    text = table.text("period").str.upper().str.replace(r"^(Q\d)\W*(\d{4})$", r"\2\1", regex=True)
    text = text.str.replace(r"\W+Q", "Q", regex=True)
    forms = {"Q": "Q[1-4]", "M": "-(?:0[1-9]|1[0-2])", "Y": ""}
    for frequency, form in forms.items():
        if (fits := text.str.fullmatch(rf"[12]\d{{3}}{form}")).mean() > 0.5:
            table.flag(~fits, "period", "is not written as the other rows' are")
            return pd.Series(pd.PeriodIndex(text.where(fits), freq=frequency), text.index)
    return pd.Series(read_dates(table, "period").dt.to_period("D"))
