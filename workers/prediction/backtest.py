"""Trading on the predictions: at each close, the money is split evenly among the shares to hold."""

import numpy as np
import pandas as pd

STAKE, SESSIONS_A_YEAR = 1000, 252


def daily(is_held: pd.DataFrame, returns: pd.DataFrame, cost_bps: float) -> pd.DataFrame:
    """`gross` and `net` returns, and `turnover`, by the close at which shares are bought.

    Both tables have a row a date and a column a ticker. With none to hold, it is cash.
    """
    weights = is_held.div(is_held.sum(axis=1).clip(lower=1), axis=0)
    grown = weights * (1 + returns.fillna(0))
    gross = (grown - weights).sum(axis=1)
    drifted = grown.div(1 + gross, axis=0).shift(fill_value=0)
    turnover = (weights - drifted).abs().sum(axis=1)
    net = (1 - turnover * cost_bps / 10_000) * (1 + gross) - 1
    return pd.DataFrame({"gross": gross, "net": net, "turnover": turnover})


def performance(days: pd.DataFrame) -> dict[str, float]:
    """After costs, but for `value_before_costs`. The Sharpe ratio takes cash to earn nothing."""
    values, spread = STAKE * (1 + days["net"]).cumprod(), days["net"].std()
    return {
        "value": values.iloc[-1],
        "value_before_costs": STAKE * float(np.prod(1 + days["gross"].to_numpy())),
        "sharpe": days["net"].mean() / spread * SESSIONS_A_YEAR**0.5 if spread > 0 else np.nan,
        "drawdown": (values / values.cummax().clip(lower=STAKE) - 1).min(),
        "turnover": days["turnover"].mean(),
    }
