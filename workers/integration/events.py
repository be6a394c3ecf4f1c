"""From candidates to events."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nia.contracts.results import PENDING, Dropped
from nia.contracts.study import Study
from nia.infra.exchanges import exchange_of, symbol
from nia.workers.integration.day0 import Sessions, day0_positions
from nia.workers.integration.exchange import Sources, place
from nia.workers.integration.oddities import COLUMNS
from nia.workers.integration.panel import Events, Panel
from nia.workers.integration.price_moves import ONLY, price_moves
from nia.workers.integration.returns import joined
from nia.workers.integration.spacing import merge, space

SET_APART = Dropped.PRICE_MOVE.because("the story only reports one")


class LinedUp(NamedTuple):
    events: pd.DataFrame
    """Each candidate, with its `day0` and any `reason`; and its `firm` and `session` in `panel`."""
    panel: Panel
    oddities: pd.DataFrame
    benchmarks: dict[str, str | None]
    """For each exchange that has events."""
    unmatched: list[str]
    """Tickers that the study's settings name, and that have no event and no prices."""


def line_up(
    candidates: pd.DataFrame,
    sources: Sources,
    study: Study,
    calendar: Callable[[str, int, int], Sessions],
    *,
    ongoing: bool = False,
    samples: Sequence[str] = (),
) -> LinedUp:
    """Rows that differ in a column of `samples` belong to different studies, and never merge."""
    events = candidates.sort_values(["published", "ticker"], kind="stable")
    labels, events = events.index, events.reset_index(drop=True)
    listings = _listings(events["ticker"], sources, study)
    reason = events["reason"].to_numpy(object, copy=True)
    day0 = np.full(len(events), np.datetime64("NaT", "us"))
    firm, session = np.full((2, len(events)), -1)
    fresh = listings.join(events[["published", "date_only"]])[reason == ""]
    reason[fresh.index] = Dropped.NO_PRICES.because("there are none for the ticker")
    reason[fresh.index[fresh["exchange"] == ""]] = Dropped.UNKNOWN_EXCHANGE.because(
        "set [market] exchange"
    )
    parts, benchmarks = [], dict[str, str | None]()
    for exchange, group in fresh[fresh["exchange"] != ""].groupby("exchange"):
        if not (years := sources.quotes.years):
            break
        sessions = calendar(str(exchange), years[0], years[1] + 1)
        group = group.assign(position=day0_positions(group, sessions))
        reason[group.index[group["code"] >= 0]] = Dropped.NO_PRICES.because(
            "there are none in that year"
        )
        if ongoing:
            reason[group.index[group["position"] >= len(sessions.dates)]] = PENDING
        group = group[group["position"].between(1, len(sessions.dates) - 1)]
        day0[group.index] = sessions.dates[group["position"]]
        if len(group := group[group["code"] >= 0]):
            parts.append(place(group, str(exchange), sessions, sources, study, ongoing))
            rows, placed = group.index, parts[-1]
            firm[rows], session[rows] = placed.events.firm + firm.max() + 1, placed.events.day0
            reason[rows], benchmarks[str(exchange)] = placed.reasons, placed.benchmark
    if "title" in events:
        events["story"] = price_moves(events["title"])
        if study.impact.price_moves == "apart":
            reason[(events["story"] == ONLY) & ~np.isnat(day0)] = SET_APART
    series = np.array(
        events.groupby([listings["symbol"], *samples], dropna=False).ngroup(), np.intp
    )
    merge(reason, series, day0, ~np.isnat(day0) & (reason != SET_APART))
    if excluded := study.impact.exclude_events:
        named = [(symbol(e.ticker, study.market.exchange), pd.Timestamp(e.day0)) for e in excluded]
        is_named = pd.MultiIndex.from_arrays([listings["symbol"], day0]).isin(named)
        reason[is_named & (reason == "")] = Dropped.EXCLUDED.because("it is in exclude_events")
    space(reason, series, session, study.impact.min_gap)
    events = events.assign(reason=pd.array(reason, "str"), day0=day0, firm=firm, session=session)
    if len(parts) > 1:
        events["exchange"] = listings["exchange"]
    oddities = pd.concat([part.oddities for part in parts] or [pd.DataFrame(columns=COLUMNS)])
    panel, unmatched = joined([part.panel for part in parts]), _unmatched(listings, sources, study)
    return LinedUp(events.set_axis(labels), panel, oddities, benchmarks, unmatched)


def located(events: pd.DataFrame) -> Events:
    return Events(events["firm"].to_numpy(), events["session"].to_numpy())


def _unmatched(listings: pd.DataFrame, sources: Sources, study: Study) -> list[str]:
    losses, known = study.impact.delisting_return, {"", *listings["symbol"].unique()}
    named = {*sources.exclusions["ticker"].unique(), *study.market.real_moves} - {""}
    named |= set(losses) if isinstance(losses, dict) else set()
    strangers = (t for t in named if symbol(t, study.market.exchange) not in known)
    return sorted(ticker for ticker in strangers if sources.quotes.code(ticker) < 0)


def _listings(tickers: pd.Series[str], sources: Sources, study: Study) -> pd.DataFrame:
    """For each row: its ticker's `symbol`, `exchange`, and `code` among the prices."""
    codes, distinct = pd.factorize(tickers)
    market = study.market
    rows = [
        (
            symbol(ticker, market.exchange),
            exchange_of(ticker, market) or "",
            sources.quotes.code(ticker),
        )
        for ticker in distinct
    ]
    listings = pd.DataFrame(rows, columns=["symbol", "exchange", "code"])
    return listings.take(codes).reset_index(drop=True)
