"""Abnormal volume and volatility: whether the news was noticed, whichever way prices went."""

import numpy as np
import pandas as pd

from nia.contracts.results import FEWEST_EVENTS
from nia.workers.impact.fit import Fit, blocks
from nia.workers.impact.regression import clustered, clusters_of
from nia.workers.integration.panel import Array, Mask, daily, total

COLUMNS = ("measure", "start", "end", "n", "ratio", "ci_low", "ci_high", "p_value")


def activity(fit: Fit, used: pd.DataFrame) -> pd.DataFrame:
    """How many times its usual level a day of each window has, as a geometric mean.

    Both are measured in logs against the estimation window (Ajinkya and Jain, 1989): a plain
    ratio averages more than one when nothing happens.
    """
    impact, panel = fit.impact, fit.panel
    floor = 1e-3 * fit.sigma[:, None].astype(np.float32)
    usual = [
        _mean(np.log(np.maximum(abs(fit.residuals[rows]), floor[rows])), fit.observed[rows])
        for rows in blocks(len(floor))
    ]
    sizes = np.log(np.maximum(abs(fit.abnormal.astype(np.float32)), floor))
    measures = {"volatility": (np.concatenate([[], *usual]), sizes)}
    if panel.volume.size:
        logs = np.log(np.where(panel.volume > 0, panel.volume, np.nan))
        is_traded = ~np.isnan(logs)
        sums, count = (
            total(values, fit.events, impact.estimation)
            for values in (np.where(is_traded, logs, 0).astype(float), is_traded)
        )
        means = sums / np.where(count >= impact.fewest_days, count, np.nan)
        measures["volume"] = means, daily(logs, fit.events, impact.span, np.nan)
    rows = []
    for measure, (level, days) in measures.items():
        for start, end in impact.windows:
            within = days[:, start - impact.span[0] : end - impact.span[0] + 1]
            rises = _mean(within, ~np.isnan(within)) - level
            has = ~np.isnan(rises)
            if not has.any():
                continue
            row = [measure, start, end, has.sum(), np.exp(rises[has].mean())]
            clusters = clusters_of(used[["day0", "firm"]][has])
            # Volume and volatility move for all firms at once, so firms are no clusters for them.
            if has.sum() >= FEWEST_EVENTS and clusters.by in ("month", "day"):
                test = clustered(rises[has], pd.DataFrame(np.ones(has.sum())), clusters.codes).iloc[
                    0
                ]
                row += [np.exp(test["ci_low"]), np.exp(test["ci_high"]), test["p_value"]]
            rows.append(dict(zip(COLUMNS, row, strict=False)))
    return pd.DataFrame(rows, columns=COLUMNS)


def _mean(values: Array, has: Mask) -> Array:
    """Of each row; NaN if under half of it is there."""
    count = np.count_nonzero(has, 1)
    return np.where(
        2 * count >= has.shape[1], np.where(has, values, 0).sum(1) / count.clip(1), np.nan
    )
