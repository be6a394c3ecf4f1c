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
    },
    required=[["date"]],
)


def read_prices(table: Table) -> pd.DataFrame:
    """`ticker, date, price`. A cell that is no price is left out, and named in `table.problems`."""
    dates = read_dates(table, "date")
    if "price" not in table.frame and "ticker" in table.frame:
        raise InputError(f"{table.name} needs a column named price, adj_close or close.")
    for field in ("Adj Close", "Close"):  # `yfinance.download` names a column by field and ticker
        if pairs := [
            re.fullmatch(rf"\((?:'{field}', )?'([^']+)'(?:, '{field}')?\)", c)
            for c in table.frame.columns
            if f"'{field}'" in c
        ]:
            names = {pair[0]: pair[1] for pair in pairs if pair}
            table.frame = table.frame[["date", *names]].rename(columns=names)
    columns = ["price"] if "price" in table.frame else table.frame.columns.drop("date")
    parts = [pd.DataFrame({"ticker": "", "date": dates[:0], "price": 1.0})]
    for column in columns:
        prices = read_numbers(table, column)
        usable = (prices > 0) & np.isfinite(prices)
        table.flag(prices.notna() & ~usable, column, "is not a price above zero")
        tickers: pd.Series[str] | str = column if column != "price" else _named_by(table.name)
        if "ticker" in table.frame:
            tickers = table.text("ticker")
            table.flag(tickers == "", "ticker", "")
            usable &= tickers != ""
        parts.append(
            pd.DataFrame({"ticker": tickers, "date": dates, "price": prices})[
                usable & dates.notna()
            ]
        )
    return pd.concat(parts, ignore_index=True)


def combine(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, with its tickers in capitals."""
    prices = pd.concat(parts, ignore_index=True)
    codes, spellings = pd.factorize(prices["ticker"])
    return prices.assign(ticker=pd.Categorical(spellings.str.upper())[codes])


def _named_by(file: str) -> str:
    return PurePath(PurePath(file).name.removesuffix(".gz")).stem
