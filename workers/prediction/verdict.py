"""Whether the predictions beat chance, and whether trading on them beat buying every stock."""

import numpy as np
import pandas as pd
from scipy import stats

from nia.contracts.results import LEVEL, Finding, probability
from nia.contracts.study import PREDICTORS
from nia.workers.impact.multiplicity import holm
from nia.workers.prediction import backtest

EVERY = "every stock"
FEWEST_WEEKS = 8


def auc(ended: pd.DataFrame) -> dict[str, float]:
    """Of the pairs that one fit scored, since fits differ in level. The variance is DeLong's, with
    each week as one cluster (Obuchowski, 1997), since shares move together."""
    went_up, fit, chances = ended["next_return"] > 0, ended["fitted"], ended["probability"]
    others = chances.groupby(fit).transform("size") - chances.groupby([fit, went_up]).transform(
        "size"
    )
    if not (pairs := others[went_up].sum()):
        return dict.fromkeys(("auc", "auc_low", "auc_high", "p_value"), np.nan)
    below = chances.groupby(fit).rank() - chances.groupby([fit, went_up]).rank()
    in_order = below.where(went_up, others - below)
    area = in_order[went_up].sum() / pairs
    sums = ((in_order - area * others) / pairs).groupby(ended["date"].dt.to_period("W")).sum()
    count = len(sums)
    error = np.sqrt((sums**2).sum() * count / (count - 1)) if count >= FEWEST_WEEKS else np.nan
    error, law = np.maximum(error, 1e-12), stats.t(max(count - 1, 1))
    low, high = np.clip(area + np.array([-1, 1]) * law.isf(LEVEL / 2) * error, 0, 1)
    p = 2 * law.sf(abs(area - 0.5) / error)
    return {"auc": area, "auc_low": low, "auc_high": high, "p_value": p}


def judged(
    predictions: pd.DataFrame, returns: pd.DataFrame, cost_bps: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each model, and a last for buying every stock; and each one's value by day."""
    ended = predictions.dropna(subset="next_return")
    returns = returns[returns["date"].between(ended["date"].min(), ended["date"].max())]
    is_quoted = (
        returns.assign(held=True).pivot(index="date", columns="ticker", values="held").notna()
    )
    moves = returns.pivot(index="date", columns="ticker", values="held_return")
    traded, rows = {}, list[dict[str, object]]()
    every = backtest.daily(is_quoted, moves, cost_bps)
    for model, own in predictions.groupby("model", sort=False):
        chances = own.pivot(index="date", columns="ticker", values="probability")
        traded[model] = days = backtest.daily(chances.reindex_like(moves) > 0.5, moves, cost_bps)
        own = own.dropna(subset="next_return")
        chance, went_up = own["probability"].to_numpy(), own["next_return"].to_numpy() > 0
        gap = days["net"] - every["net"]
        rows.append(
            {"model": model, "n": len(own)}
            | auc(own)
            | {"p_adjusted": np.nan}
            | {"accuracy": ((chance > 0.5) == went_up).mean(), "share_up": went_up.mean()}
            | backtest.performance(days)
            | {"p_gain": stats.ttest_1samp(gap, 0).pvalue if gap.std() > 0 else np.nan}
        )
    models = pd.DataFrame([*rows, {"model": EVERY, **backtest.performance(every)}])
    models["p_adjusted"] = holm(models["p_value"].to_numpy())
    models["p_gain"] = holm(models["p_gain"].to_numpy())
    values = {
        name: backtest.STAKE * (1 + days["net"]).cumprod()
        for name, days in (traded | {EVERY: every}).items()
    }
    portfolio = pd.DataFrame(values).set_axis(returns.groupby("date")["known"].max())
    return models.astype({"n": "Int64"}), portfolio.rename_axis("date").reset_index()


def finding(models: pd.DataFrame, cost_bps: float, notes: list[str]) -> Finding:
    every, own = models.iloc[-1], models.iloc[:-1]
    better = own[(own["p_adjusted"] < LEVEL) & (own["auc"] > 0.5)]
    best = (better if len(better) else own).sort_values("auc", ascending=False).iloc[0]
    if pd.isna(best["p_value"]):
        said = f"A test needs {FEWEST_WEEKS} weeks of predictions, with days up and days down."
        return Finding(headline="Too few days to tell", finding=said, notes=notes)
    headline = "No model beat chance" if len(own) > 1 else "The model did not beat chance"
    if len(better):
        headline = (
            f"{len(better)} of {len(own)} models beat chance"
            if len(own) > 1
            else "The model beat chance"
        )
    for worse in own.loc[(own["p_adjusted"] < LEVEL) & (own["auc"] < 0.5), "model"]:
        notes = [
            *notes,
            f"“{PREDICTORS[worse]}” did worse than chance: what it learnt has reversed.",
        ]
    gap = "could be luck"
    if best["p_gain"] < LEVEL:
        gap = "is unlikely to be luck"
    said = (
        f"{'The best' if len(own) > 1 else 'The model'}, “{PREDICTORS[best['model']]}”, "
        f"has an AUC of {best['auc']:.3f} "
        f"(95% interval {best['auc_low']:.3f} to {best['auc_high']:.3f}, adjusted p "
        f"{probability(best['p_adjusted'], '= ')}) on {best['n']:,} firm-days; guessing gives 0.5. "
        f"Trading on it turned ${backtest.STAKE:,} into ${best['value']:,.0f} after costs of "
        f"{cost_bps:g} basis points, and buying every stock into ${every['value']:,.0f}. "
        f"The difference {gap}."
    )
    return Finding(headline=headline, finding=said, notes=notes)
