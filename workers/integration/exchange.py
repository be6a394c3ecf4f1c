"""One exchange's candidates: their day 0, their firms' returns, and what keeps each out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from nia.contracts.results import PENDING, Dropped
from nia.contracts.study import FACTORS, Study
from nia.infra.exchanges import benchmark_of, symbol
from nia.workers.integration.day0 import Sessions, day0_positions
from nia.workers.integration.jumps import false_jumps, large_moves
from nia.workers.integration.panel import Events, Mask, Panel, total
from nia.workers.integration.quotes import Quotes
from nia.workers.integration.returns import NEVER, exchange_panel
from nia.workers.integration.shortfalls import shortfalls

SPARE_SESSIONS = 750
"""On each side of the events, for the placebo. More gives it more dates, and costs memory."""
FALSE, LARGE, DELISTING = "false jump", "large move", "delisting"


class Sources(NamedTuple):
    quotes: Quotes
    factors: pd.DataFrame
    exclusions: pd.DataFrame


class Placed(NamedTuple):
    events: pd.DataFrame
    """`firm`, `session` and `reason`."""
    panel: Panel
    oddities: pd.DataFrame
    """`ticker, date, move, kind`, for the returns that a reader should be told of."""
    benchmark: str | None


def place(
    candidates: pd.DataFrame,
    exchange: str,
    sessions: Sessions,
    sources: Sources,
    study: Study,
    ongoing: bool,
) -> Placed:
    """Each candidate has prices, a `symbol`, and a `position` among the sessions."""
    market, impact, quotes = study.market, study.impact, sources.quotes
    benchmark = benchmark_of(exchange, market)
    index = quotes.code(benchmark) if benchmark else -1
    if index < 0 and (market.benchmark or impact.model not in (*FACTORS, "mean")):
        raise quotes.refuse_benchmark(benchmark, exchange)
    position = candidates["position"].to_numpy()
    start = max(position.min() + impact.reach[0] - SPARE_SESSIONS, 0)
    stop = position.max() + impact.reach[1] + SPARE_SESSIONS
    sessions = Sessions(*(side[start:stop] for side in sessions))
    firm, symbols = pd.factorize(candidates["symbol"], sort=True)
    codes = candidates["code"].groupby(firm).first().tolist()
    events = Events(firm, position - start)

    def named(tickers: "pd.Series[str] | list[str]") -> np.ndarray:
        return symbols.get_indexer(pd.Index([symbol(t, market.exchange) for t in tickers]))

    losses, given = np.full(len(symbols) + 1, np.nan), impact.delisting_return
    if isinstance(given, dict):
        losses[named(list(given))] = list(given.values())
    elif given is not None:
        losses[:] = given
    prices, volumes = quotes.on_sessions([index, *codes], sessions.dates, exchange)
    panel, ended = exchange_panel(prices, volumes, sessions.dates, sources.factors, losses[:-1])

    large = large_moves(panel.stock)
    large = large.take(large.day0 != panel.last[large.firm])
    is_vouched = np.isin(large.firm, named(list(market.real_moves)))
    is_false = false_jumps(panel.stock, large) & ~is_vouched
    paid = np.flatnonzero(panel.last < NEVER)
    odd = {
        FALSE: (large.take(is_false), impact.reach),
        LARGE: (large.take(~is_false & ~is_vouched), impact.span),
        DELISTING: (Events(paid, panel.last[paid]), (impact.span[0], impact.reach[1])),
    }
    has_event = np.zeros(panel.stock.shape, bool)
    has_event[events] = True
    oddities = []
    for kind, (cells, (first, last)) in odd.items():
        cells = (
            cells.take(total(has_event, cells, (-last, -first)) > 0) if cells.firm.size else cells
        )
        found = {"ticker": symbols[cells.firm], "date": sessions.dates[cells.day0]}
        oddities.append(pd.DataFrame(found | {"move": panel.stock[cells], "kind": kind}))

    wild = large_moves(panel.market)
    wild = wild.take(false_jumps(panel.market, wild))
    found = {"ticker": benchmark, "date": sessions.dates[wild.day0], "move": panel.market[wild]}
    oddities.append(pd.DataFrame(found | {"kind": FALSE}))
    panel.market[wild] = np.nan
    excluded = _excluded(sources.exclusions, named(sources.exclusions["ticker"]), sessions, panel)
    blanked = {
        Dropped.CONFOUNDED.because("an excluded date is in its window"): Events(
            *excluded.nonzero()
        ),
        Dropped.SUSPECT_PRICES.because("a jump looks like a split or a slip"): odd[FALSE][0],
    }
    for cells in blanked.values():
        panel.stock[cells] = np.nan
    reasons = shortfalls(panel, events, impact, ended, blanked)
    if ongoing:
        priced = np.flatnonzero((prices[: 1 if index >= 0 else None] > 0).any(0)).max(initial=-1)
        reasons[events.day0 + max(impact.windows[0][1], 0) > priced] = PENDING
    placed = pd.DataFrame(
        {"firm": firm, "session": events.day0, "reason": reasons}, candidates.index
    )
    return Placed(placed, panel, pd.concat(oddities), benchmark if index >= 0 else None)


def _excluded(exclusions: pd.DataFrame, firm: np.ndarray, sessions: Sessions, panel: Panel) -> Mask:
    """A confounding event falls on its own day 0."""
    excluded, at = np.zeros(panel.stock.shape, bool), day0_positions(exclusions, sessions)
    is_inside, is_all = (at > 0) & (at < len(sessions.dates)), exclusions["ticker"].to_numpy() == ""
    excluded[:, at[is_inside & is_all]] = True
    excluded[firm[is_inside & (firm >= 0)], at[is_inside & (firm >= 0)]] = True
    return excluded
