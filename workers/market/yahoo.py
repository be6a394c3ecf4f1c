"""Adjusted closes from Yahoo, through yfinance."""

import time
from datetime import date

import pandas as pd
from billiard.process import current_process

from nia.contracts.errors import RunError
from nia.infra import settings

WAITS = (2, 10, 30)
"""Seconds between tries while Yahoo limits the rate."""


def download(ticker: str, start: date, end: date) -> pd.DataFrame:
    """`ticker, date, price` from `start` until the day before `end`; empty if Yahoo has none.

    A new dividend rewrites the whole history, so two downloads must never be spliced.
    """
    import yfinance as yf
    from yfinance import exceptions

    yf.config.debug.hide_exceptions = False  # else a dead network looks like a dead ticker
    # Its time-zone cache locks when processes share it.
    yf.set_tz_cache_location(str(settings.home() / "yahoo" / current_process().name))
    closes = pd.Series(index=pd.DatetimeIndex([]), dtype=float)
    for wait in (*WAITS, None):
        try:
            closes = yf.Ticker(ticker).history(start=start, end=end, auto_adjust=True)["Close"]
            break
        except exceptions.YFTickerMissingError:
            break
        except exceptions.YFRateLimitError as error:
            if wait is None:
                raise RunError(
                    "Yahoo is limiting requests. Run again later: the prices so far are kept."
                ) from error
            time.sleep(wait)
        except (OSError, exceptions.YFException) as error:
            if getattr(getattr(error, "response", None), "status_code", None) == 404:
                break
            raise RunError(
                f"Could not get {ticker} from Yahoo ({error}). Check the network, or name a file "
                "in [market] prices."
            ) from error
    closes = closes[closes > 0]
    # The exchange's own date: in UTC, Sydney's bars would fall on the day before.
    dates = pd.DatetimeIndex(closes.index).tz_localize(None).normalize().as_unit("us")
    return pd.DataFrame({"ticker": ticker, "date": dates, "price": closes.to_numpy()})
