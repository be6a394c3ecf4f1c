"""Panels and studies for tests of the statistics, with no store and no broker."""

from functools import cache

import numpy as np
import pandas as pd

from nia.contracts.study import Impact, Study
from nia.workers.integration.day0 import sessions_of
from nia.workers.integration.events import line_up
from nia.workers.integration.exchange import Sources
from nia.workers.integration.listed import read_exclusions
from nia.workers.integration.quotes import Quotes
from nia.workers.integration.returns import exchange_panel

calendar = cache(sessions_of)


def panel_of(stock, market, volume=None, factors=None):
    """From a row of returns for each firm. A NaN takes that one return out."""
    returns = np.vstack([market, stock])
    dates = pd.bdate_range("2001-01-01", periods=len(market)).to_numpy("M8[us]")
    prices = np.cumprod(1 + np.nan_to_num(returns), 1)
    volumes = prices[:, :0] if volume is None else np.vstack([market * np.nan, volume])
    factors = pd.DataFrame(factors, dates)
    panel = exchange_panel(
        prices, volumes, dates, 0, factors, np.full(len(stock), np.nan), Impact()
    )[0]
    panel.stock[:], panel.market[:] = stock, market
    return panel


def simulated(seed, firms, sessions, shared=0.0):
    """Firms with a beta of one, and this share of their own variance in common."""
    chance = np.random.default_rng(seed)
    market, sector = chance.normal(0, 0.01, (2, sessions))
    own = chance.normal(0, 0.01, (firms, sessions))
    return panel_of(market + shared**0.5 * sector + (1 - shared) ** 0.5 * own, market)


def lined_up(events, prices, factors=None, samples=(), **sections):
    """`events` has `ticker` and `published`, a bare date or a time in UTC. `prices` is long."""
    study = Study.model_validate({"events": {"file": "events.csv"}} | sections)
    published = pd.to_datetime(events["published"], utc=True, format="ISO8601")
    is_bare = published == published.dt.normalize()
    candidates = events.assign(published=published, date_only=is_bare, reason="")
    sources = Sources(
        Quotes([prices], study.market),
        pd.DataFrame(factors),
        read_exclusions(study.impact.exclude_dates, None),
    )
    return line_up(candidates, sources, study, calendar, samples=samples), study.impact
