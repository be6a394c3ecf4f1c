"""Adjusted closes and volumes from Yahoo, through yfinance."""

import re
import time
from datetime import date
from typing import Any

import pandas as pd
from billiard.process import current_process

from nia.contracts.errors import RunError
from nia.infra import settings

WAITS = (2, 10, 30)
"""Seconds between tries while Yahoo limits the rate, or replies with nothing."""
_UNKNOWN = ("No data found", "Data doesn't exist")
"""How Yahoo says that it has no such ticker, or no prices of it in those years."""


def download(ticker: str, start: date, end: date) -> pd.DataFrame:
    """`ticker, date, price, volume` from `start` until the day before `end`; empty if none exist.

    A new dividend rewrites the whole history, so two downloads must never be spliced.
    """
    import yfinance as yf
    from yfinance.data import YfData

    yf.config.debug.hide_exceptions = False  # else a dead network looks like a dead ticker
    # Its time-zone cache locks when processes share it.
    yf.set_tz_cache_location(str(settings.home() / "yahoo" / current_process().name))
    bars = pd.DataFrame({"Close": [], "Volume": []}, pd.DatetimeIndex([]))
    is_ticker = re.fullmatch(r"\^?\w[\w.&=-]*", ticker)  # yfinance puts it in a URL as it is
    for tried, wait in enumerate((*WAITS, None) if is_ticker else ()):
        YfData.cache_get.cache_clear()  # it would repeat a bad reply for as long as we live
        try:
            bars = yf.Ticker(ticker).history(start=start, end=end, auto_adjust=True)
            break
        except Exception as error:  # on a malformed reply, yfinance raises whatever it trips on
            if _has_none(error, asked_before=tried > 0):
                break
            if wait is None or (tried and isinstance(error, OSError)):  # no network
                raise RunError(_explain(ticker, error)) from error
            time.sleep(wait)
    bars = bars[bars["Close"].notna()]
    # The exchange's own date: in UTC, Sydney's bars would fall on the day before.
    dates = pd.DatetimeIndex(bars.index).tz_localize(None).normalize().as_unit("us")
    prices, volumes = (bars[column].to_numpy(float) for column in ("Close", "Volume"))
    return pd.DataFrame({"ticker": ticker, "date": dates, "price": prices, "volume": volumes})


def _has_none(error: Any, asked_before: bool) -> bool:
    """A fault of Yahoo's must not pass for a dead ticker, or its events would be dropped."""
    from yfinance.exceptions import YFPricesMissingError, YFTzMissingError

    if isinstance(error, YFPricesMissingError) and error.yahoo_reason:
        return bool(error.yahoo_reason.startswith(_UNKNOWN))
    # With no reason given, only asking again tells a passing fault from a ticker with no bars.
    is_empty = isinstance(error, YFPricesMissingError | YFTzMissingError)
    status = getattr(getattr(error, "response", None), "status_code", None)
    return status == 404 or (is_empty and asked_before and "status_code" not in str(error))


def _explain(ticker: str, error: Exception) -> str:
    from yfinance.exceptions import YFRateLimitError

    if isinstance(error, YFRateLimitError):
        return "Yahoo is limiting requests. Run again later: the prices so far are kept."
    return (
        f"Could not get {ticker} from Yahoo ({error}). Check the network and run again, or name "
        "a file in [market] prices."
    )
