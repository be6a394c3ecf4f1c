"""From candidates to events."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nia.contracts.results import PENDING, Dropped
from nia.contracts.study import Study
from nia.infra.exchanges import exchange_of, symbol
from nia.workers.integration.day0 import Sessions, day0_positions, follow_ups
from nia.workers.integration.exchange import Sources, place
from nia.workers.integration.panel import Events, Panel
from nia.workers.integration.price_moves import ONLY, price_moves
from nia.workers.integration.returns import joined

SET_APART = Dropped.PRICE_MOVE.because("the story only reports one")


class LinedUp(NamedTuple):
    events: pd.DataFrame
    """Each candidate, with its `day0` and any `reason`; and its `firm` and `session` in `panel`."""
    panel: Panel
    oddities: pd.DataFrame
    benchmarks: dict[str, str]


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
    parts, benchmarks = [], dict[str, str]()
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
            rows, placed = group.index, parts[-1].events
            firm[rows], session[rows] = placed["firm"] + firm.max() + 1, placed["session"]
            reason[rows] = placed["reason"].to_numpy()
            benchmarks |= {str(exchange): parts[-1].benchmark} if parts[-1].benchmark else {}
    if "title" in events:
        events["story"] = price_moves(events["title"])
        if study.impact.price_moves == "apart":
            reason[(events["story"] == ONLY) & ~np.isnat(day0)] = SET_APART
    series = events.groupby([listings["symbol"], *samples], dropna=False).ngroup().to_numpy()
    placed_rows = np.flatnonzero(~np.isnat(day0) & (reason != SET_APART))
    is_repeat = pd.DataFrame({"series": series, "day0": day0}).iloc[placed_rows].duplicated()
    reason[placed_rows[is_repeat]] = Dropped.MERGED.because(
        "an earlier row has this company and day 0"
    )
    if (gap := study.impact.min_gap) > 1:
        usable = np.flatnonzero(reason == "")
        usable = usable[np.argsort(session[usable], kind="stable")]
        gaps = np.array(follow_ups(series[usable].tolist(), session[usable].tolist(), gap), int)
        reason[usable[gaps >= 0]] = [
            Dropped.TOO_SOON.because(f"{after} of {gap} sessions after the firm's last event")
            for after in gaps[gaps >= 0].tolist()
        ]
    events = events.assign(reason=pd.array(reason, "str"), day0=day0, firm=firm, session=session)
    if len(parts) > 1:
        events["exchange"] = listings["exchange"]
    no_oddities = pd.DataFrame(columns=["ticker", "date", "move", "kind"])
    oddities = pd.concat([part.oddities for part in parts] or [no_oddities], ignore_index=True)
    panel = joined([part.panel for part in parts])
    return LinedUp(events.set_axis(labels), panel, oddities, benchmarks)


def located(events: pd.DataFrame) -> Events:
    return Events(events["firm"].to_numpy(), events["session"].to_numpy())


def _listings(tickers: "pd.Series[str]", sources: Sources, study: Study) -> pd.DataFrame:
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
