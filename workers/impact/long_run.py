"""Months and years after the news: buy-and-hold returns, and calendar-time portfolios."""

import numpy as np
import pandas as pd

from nia.contracts.study import Impact
from nia.workers.impact.headline import mean_test
from nia.workers.impact.models import MODELS
from nia.workers.impact.regression import newey_west
from nia.workers.impact.significance import skewness_adjusted
from nia.workers.integration.panel import Array, Events, Panel, Running, total

COLUMNS = (
    *("horizon", "n", "bhar", "median", "skewness_adjusted_t", "p_bhar"),
    *("days", "alpha", "alpha_error", "alpha_t", "p_alpha"),
)
LAGS = 5
FEWEST_DAYS = 60


def long_run(panel: Panel, events: Events, impact: Impact) -> dict[str, pd.DataFrame]:
    rows, portfolios = [], []
    for horizon in impact.horizons if len(events.firm) else ():
        bhars = buy_and_hold(panel, events, horizon)
        bhars = bhars[~np.isnan(bhars)]
        row = {"horizon": horizon, "n": len(bhars), "bhar": mean_test(bhars).mcar}
        row["median"] = pd.Series(bhars).median()
        row["skewness_adjusted_t"], row["p_bhar"] = skewness_adjusted(bhars)
        days = portfolio(panel, events, horizon, impact.model if impact.factors else "market")
        row["days"] = len(days)
        if len(days) >= FEWEST_DAYS:
            terms = days.drop(columns=["date", "firms", "return"])
            terms.insert(0, "alpha", 1.0)
            alpha = newey_west(days["return"].to_numpy(), terms, LAGS).iloc[0]
            row |= dict(
                zip(COLUMNS[-4:], alpha[["coefficient", "error", "t", "p_value"]], strict=True)
            )
        rows.append(row)
        portfolios.append(days.assign(horizon=horizon))
    first = pd.DataFrame(columns=["horizon", "date", "firms", "return", "market"])
    return {
        "long_run": pd.DataFrame(rows, columns=COLUMNS),
        "portfolios": pd.concat(portfolios)[["horizon", *days]] if portfolios else first,
    }


def buy_and_hold(panel: Panel, events: Events, horizon: int) -> Array:
    """Days 1 to `horizon`, against the benchmark; NaN if the benchmark's prices end sooner.

    Where a firm has no return, as after its delisting, the money is in the benchmark. To leave
    such a firm out would count only the survivors (Barber and Lyon, 1997).
    """
    market, index = np.log1p(panel.market), Events(panel.exchange[events.firm], events.day0)
    held = np.where(np.isnan(panel.stock), panel.by_firm(market), np.log1p(panel.stock))
    stock, benchmark = (
        total(np.nan_to_num(series), where, (1, horizon))
        for series, where in ((held, events), (market, index))
    )
    is_reached = total(~np.isnan(market), index, (horizon, horizon + 5)) > 0
    return np.where(is_reached, np.exp(stock) - np.exp(benchmark), np.nan)


def portfolio(panel: Panel, events: Events, horizon: int, model: str) -> pd.DataFrame:
    """Each day, equal parts of the firms that had an event in the last `horizon` sessions.

    Events that overlap are one holding, so they cannot pass for independent (Fama, 1998).
    """
    happens = np.zeros(panel.stock.shape, bool)
    happens[events] = True
    so_far = Running(happens).totals[:, :-1]
    less, regressors, _ = MODELS[model](panel, np.asarray)
    factors = {"market" if n == "beta" else n: s for n, s in regressors.items() if n != "alpha"}
    excess = panel.stock - panel.by_firm(less + 0 * sum(factors.values()))
    earlier = np.pad(so_far, ((0, 0), (horizon, 0)))[:, : so_far.shape[1]]
    firm, session = np.nonzero((so_far > earlier) & ~np.isnan(excess))
    index = panel.exchange[firm], session
    held = pd.DataFrame(
        {"return": excess[firm, session]} | {n: s[index] for n, s in factors.items()}
    )
    by_date = held.groupby(panel.dates[index])
    return pd.concat([by_date.size().rename("firms"), by_date.mean()], axis=1).reset_index(
        names="date"
    )
