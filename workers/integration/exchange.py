"""One exchange's candidates: their firms' returns, and what keeps each out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nia.contracts.results import PENDING, Dropped
from nia.contracts.study import Study
from nia.infra.exchanges import benchmark_of, symbol
from nia.workers.integration.day0 import Sessions, day0_positions
from nia.workers.integration.oddities import weed
from nia.workers.integration.panel import Events, Index, Panel
from nia.workers.integration.quotes import Quotes
from nia.workers.integration.returns import exchange_panel
from nia.workers.integration.shortfalls import shortfalls

SPARE_SESSIONS = 750
"""On each side of the events, for the placebo. More gives it more dates, and costs memory."""


class Sources(NamedTuple):
    quotes: Quotes
    factors: pd.DataFrame
    exclusions: pd.DataFrame


class Placed(NamedTuple):
    events: Events
    reasons: np.ndarray
    panel: Panel
    oddities: pd.DataFrame
    benchmark: str | None


def place(
    candidates: pd.DataFrame,
    exchange: str,
    sessions: Sessions,
    sources: Sources,
    study: Study,
    ongoing: bool,
) -> Placed:
    """Each candidate has a `symbol`, a `code` in the quotes, and a `position` in the sessions."""
    market, impact, quotes = study.market, study.impact, sources.quotes
    benchmark = benchmark_of(exchange, market)
    index = quotes.code(benchmark) if benchmark else -1
    if index < 0 and (market.benchmark or impact.needs_benchmark):
        raise quotes.refuse_benchmark(benchmark, exchange)
    position = candidates["position"].to_numpy()
    start = max(position.min() + impact.reach[0] - SPARE_SESSIONS, 0)
    stop = position.max() + impact.reach[1] + SPARE_SESSIONS
    sessions = Sessions(*(side[start:stop] for side in sessions))
    firm, symbols = pd.factorize(candidates["symbol"], sort=True)
    events = Events(firm, position - start)

    def named(tickers: Iterable[str]) -> Index:
        """Their rows, and -1 for one that has none here."""
        return symbols.get_indexer(pd.Index([symbol(t, market.exchange) for t in tickers]))

    losses, given = np.full(len(symbols) + 1, np.nan), impact.delisting_return
    if isinstance(given, dict):
        losses[named(given)] = list(given.values())
    elif given is not None:
        losses[:] = given
    codes = [index, *candidates["code"].groupby(firm).first()]
    prices, volumes = quotes.on_sessions(codes, sessions.dates, exchange)
    latest = int(np.searchsorted(sessions.dates, quotes.last_day(index), "right")) - 1
    panel, ended = exchange_panel(
        prices, volumes, sessions.dates, latest, sources.factors, losses[:-1], impact
    )
    names = [*symbols, benchmark or ""]
    false, oddities = weed(panel, events, names, named(market.real_moves), impact)
    excluded = _excluded(sources.exclusions, named(sources.exclusions["ticker"]), sessions, panel)
    panel.stock[excluded] = np.nan
    blanked = {
        Dropped.CONFOUNDED.because("an excluded date is in its window"): excluded,
        Dropped.SUSPECT_PRICES.because("a jump looks like a split or a slip"): false,
    }
    reasons = shortfalls(panel, events, impact, ended, blanked)
    is_open = events.day0 + max(impact.windows[0][1], 0) > latest
    unfinished = Dropped.MISSING_RETURNS.because("its window ends after the last price")
    is_lacking = pd.Series(reasons, dtype="str").str.startswith(Dropped.MISSING_RETURNS)
    reasons[is_open & (ongoing | is_lacking)] = PENDING if ongoing else unfinished
    return Placed(events, reasons, panel, oddities, benchmark if index >= 0 else None)


def _excluded(exclusions: pd.DataFrame, firm: Index, sessions: Sessions, panel: Panel) -> Events:
    """A confounding event falls on its own day 0."""
    excluded, at = np.zeros(panel.stock.shape, bool), day0_positions(exclusions, sessions)
    is_inside, is_all = (at > 0) & (at < len(sessions.dates)), exclusions["ticker"].to_numpy() == ""
    excluded[:, at[is_inside & is_all]] = True
    excluded[firm[is_inside & (firm >= 0)], at[is_inside & (firm >= 0)]] = True
    return Events(*excluded.nonzero())
