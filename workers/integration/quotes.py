"""The table of prices, looked up by ticker and laid out by session."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.contracts.errors import InputError
from nia.contracts.study import Market
from nia.infra.exchanges import symbol
from nia.workers.integration.panel import Array

MOST_CELLS = 150_000_000
"""About 80 bytes each."""


class Quotes:
    def __init__(self, parts: list[pd.DataFrame], market: Market) -> None:
        """`parts` have `ticker, date, price, volume`."""
        none = pd.DataFrame({"ticker": "", "date": np.array([], "M8[s]"), "price": 1, "volume": 1})
        table = pd.concat(parts or [none])
        self.market, self.table = market, table
        tickers = table["ticker"].astype("category").cat
        self.codes, offered = tickers.codes.to_numpy(), tickers.categories
        self.offered = {str(ticker): code for code, ticker in enumerate(offered)}
        self.by_symbol = {symbol(t, market.exchange): self.offered[t] for t in sorted(self.offered)}
        self.days = table["date"].to_numpy().astype("M8[D]")
        self.years = (table["date"].min().year, table["date"].max().year) if len(table) else None

    def code(self, ticker: str) -> int:
        """Of the spelling closest to the study's own; -1 if the ticker has no prices."""
        return self.offered.get(
            ticker, self.by_symbol.get(symbol(ticker, self.market.exchange), -1)
        )

    def last_day(self, benchmark: int) -> np.datetime64:
        """Of the benchmark's prices; with none, of any. It is the same whatever the sample."""
        return np.datetime64(self.days[self.codes == benchmark if benchmark >= 0 else ...].max())

    def refuse_benchmark(self, benchmark: str | None, exchange: str) -> InputError:
        if benchmark is None:
            return InputError(f"Set [market] benchmark: nia knows no index for {exchange}.")
        indices = [ticker for ticker in sorted(self.offered) if ticker.startswith("^")]
        return InputError(
            f"{self.market.source} has no prices for the benchmark, {benchmark}. Add them, or set "
            f"[market] benchmark{' to ' + ' or '.join(indices[:5]) if indices else ''}."
        )

    def on_sessions(
        self, codes: list[int], dates: NDArray[np.datetime64], exchange: str
    ) -> tuple[Array, Array]:
        """Prices and volumes: a row for each code, and a column for each date."""
        if len(codes) * len(dates) > MOST_CELLS:
            raise InputError(
                f"{len(codes):,} firms over {len(dates):,} sessions are more than the "
                f"{MOST_CELLS:,} returns that one study may hold. Split the events by period."
            )
        distinct, rows = np.unique(codes, return_inverse=True)
        row_of = np.full(len(self.offered) + 1, len(distinct))
        row_of[distinct] = np.arange(len(distinct))
        # A date that is no session goes to a last column, which is then cut.
        sessions = dates.astype("M8[D]").view(np.int64)
        column_of = np.full(sessions[-1] - sessions[0] + 4, len(dates))
        column_of[sessions - sessions[0] + 2] = np.arange(len(dates))
        wanted = np.flatnonzero((row_of < len(distinct))[self.codes])
        day = (self.days[wanted].view(np.int64) - (sessions[0] - 2)).clip(0, len(column_of) - 1)
        row, shape = row_of[self.codes[wanted]], (len(distinct), len(dates) + 1)
        cell = row * shape[1] + column_of[day]

        def laid_out(column: str) -> Array:
            cells = np.full(shape, np.nan)
            cells.ravel()[cell] = self.table[column].to_numpy()[wanted]
            cells[:, -1] = np.nan
            return cells

        prices = laid_out("price")
        kept = prices.ravel()[cell]
        if (clashes := abs(kept - self.table["price"].to_numpy()[wanted]) > 0).any():
            ticker, date = self.table.iloc[int(wanted[clashes.argmax()])][["ticker", "date"]]
            raise InputError(
                f"{self.market.source} has two different prices for {ticker} on {date:%Y-%m-%d}. "
                "Keep one."
            )
        # Bars dated in UTC put an Asian Monday on a Sunday, and every other day one day early.
        is_open = column_of < len(dates)
        gain = np.append(np.diff(is_open.astype(float)), 0)
        early = np.bincount(row, gain[day], shape[0]) - 0.1 * (prices > 0).sum(1)
        if (misfits := early > 5).any():
            raise InputError(
                f"The prices of {list(self.offered)[distinct[misfits.argmax()]]} are dated a day "
                f"before the sessions of {exchange}. Date them in the exchange's own time zone, "
                "not in UTC; or set [market] exchange."
            )
        volumes = laid_out("volume") if self.table["volume"].gt(0).any() else prices[:, :0]
        return prices[rows, :-1], volumes[rows, : len(dates)]
