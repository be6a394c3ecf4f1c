"""Price files: long, wide, or one for each ticker."""

import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.infra.tables.numbers import read_numbers
from nia.infra.tables.reader import Layout, Table
from nia.infra.tables.times import read_dates

LAYOUT = Layout(
    {
        "date": ("datetime", "timestamp", "trade date", "day", "column 1"),
        "ticker": ("symbol", "code"),
        "price": (
            "adj close",
            "adjusted close",
            "adjusted",
            "price",
            "close",
            "close/last",
            "closing price",
        ),
        "volume": (),
    },
    required=[["date"]],
)


def read_prices(table: Table) -> pd.DataFrame:
    """`ticker, date, price, volume`. A cell that is no price is left out, and named in `table`."""
    dates = read_dates(table, "date")
    if "price" not in table.frame and "ticker" in table.frame:
        raise InputError(f"{table.name} needs a column named price, adj_close or close.")
    columns = _columns(table)
    prices, volumes = np.full((2, len(columns), len(dates)), np.nan)
    for at, (column, traded) in enumerate(columns.values()):
        prices[at] = read_numbers(table, column)
        if (is_bad := (prices[at] <= 0) | np.isinf(prices[at])).any():
            table.flag(pd.Series(is_bad, dates.index), column, "is not a price above zero")
        if traded in table.frame:
            volumes[at] = _volumes(table, traded)
    tickers = pd.Categorical(list(columns)).repeat(len(dates))
    if "ticker" in table.frame:
        table.flag((named := table.text("ticker")) == "", "ticker", "")
        tickers = pd.Categorical(named)
    found = {"ticker": tickers, "date": np.tile(dates, len(columns)), "price": prices.ravel()}
    long = pd.DataFrame(found | {"volume": volumes.ravel()}, copy=False)
    is_usable = long["price"].between(0, np.inf, "neither") & long["date"].notna() & (tickers != "")
    return long if is_usable.all() else long[is_usable].reset_index(drop=True)


def _columns(table: Table) -> dict[str, tuple[str, str]]:
    """For each ticker, the columns of its prices and of its volumes."""
    if "price" in table.frame:
        return {_named_by(table.name): ("price", "volume")}
    for field in ("Adj Close", "Close"):  # `yfinance.download` names a column by field and ticker
        pattern = re.compile(rf"\('{field}', '([^']+)'\)|\('([^']+)', '{field}'\)")
        if found := list(filter(None, map(pattern.fullmatch, table.frame.columns))):
            return {m[1] or m[2]: (m[0], m[0].replace(field, "Volume")) for m in found}
    return {column: (column, "") for column in table.frame.columns.drop("date")}


def _volumes(table: Table, column: str) -> pd.Series[float]:
    """Whole numbers, so any mark in one is a thousands mark. A bad one costs no price."""
    if not pd.api.types.is_numeric_dtype(table.frame[column]):
        plain = table.text(column).str.replace(r"[.,' ](\d{3})\b", r"\1", regex=True)
        return pd.to_numeric(plain.str.replace(",", "."), "coerce").astype(float)
    return table.frame[column].astype(float)


def combine(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, with its tickers in capitals."""
    prices = pd.concat(parts, ignore_index=True)
    codes, spellings = pd.factorize(prices["ticker"])
    return prices.assign(ticker=pd.Categorical(spellings.astype("str").str.upper())[codes])


def _named_by(file: str) -> str:
    return PurePath(re.sub(r"(?i)(\.\w+)\.(?:gz|zip)$", r"\1", file)).stem
