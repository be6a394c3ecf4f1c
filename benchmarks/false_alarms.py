"""How often `p_value` is under 0.05 on real returns, when the events are drawn at random."""

import sys

import numpy as np
import pandas as pd
from reuters import DATA

from nia.contracts.study import Impact
from nia.workers.impact.models import market_model
from nia.workers.impact.windows import summarise_windows
from nia.workers.integration.panel import Panel

IMPACT = Impact(windows=[(0, 0), (-1, 1), (-20, 20)])
DAYS = np.arange(-250, 21)


def main(samples=2000):
    prices = pd.read_parquet(DATA / "prices/us.parquet").pivot(
        index="date", columns="ticker", values="adj_close"
    )
    returns = prices.dropna(subset="^GSPC").dropna(axis=1).pct_change().iloc[1:]
    sp500 = pd.read_csv(DATA / "companies/sp500_2013.csv").set_index("Symbol")["Sector"]
    sectors = sp500.reindex(returns.columns)
    market, stocks = returns["^GSPC"].to_numpy(), returns.to_numpy()
    firms, banks = np.flatnonzero(sectors.notna()), np.flatnonzero(sectors == "Financials")
    big_four = returns.columns.get_indexer(["BAC", "C", "JPM", "WFC"])
    chance = np.random.default_rng(0)

    def dates(count):
        return chance.integers(250, len(market) - 21, count)

    def crowded():
        return chance.choice(banks, 60), chance.integers(250, len(market) - 150) + chance.integers(
            0, 120, 60
        )

    cases = {
        "100 scattered events": lambda: (chance.choice(firms, 100), dates(100)),
        "20 scattered events": lambda: (chance.choice(firms, 20), dates(20)),
        "four banks, 25 shared dates": lambda: (np.tile(big_four, 25), dates(25).repeat(4)),
        "20 financials, 3 shared dates": lambda: (
            np.tile(chance.choice(banks, 20, False), 3),
            dates(3).repeat(20),
        ),
        "60 financials' events in 120 days": crowded,
    }
    table = {}
    for name, draw in cases.items():
        fired = []
        for _ in range(int(samples)):
            firm, day0 = draw()
            at = day0[:, None] + DAYS
            fit = market_model(Panel(stocks[at, firm[:, None]], market[at], day0), IMPACT)
            fired.append(summarise_windows(fit, day0, IMPACT)["p_value"].to_numpy() < 0.05)
        table[name] = np.mean(fired, 0)
    print(pd.DataFrame(table, [str(list(window)) for window in IMPACT.windows]).T.round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
