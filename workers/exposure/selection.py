"""Choosing a study's events by exposure."""

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.exposure import Exposure
from nia.contracts.results import Dropped
from nia.infra.exchanges import symbol


def of_firms(
    panel: pd.DataFrame, tickers: pd.Series[str], days: pd.Series[pd.Timestamp]
) -> pd.DataFrame:
    """Each event's firm's `value` in the period before, and that period's `usual` one."""
    frequency = panel["period"].dt.freq
    panel = panel.assign(ticker=panel["ticker"].map(symbol))
    if frequency == "D" or panel.duplicated(["ticker", "period"]).any():
        raise InputError("[exposure] panel needs one row for each firm and month, quarter or year.")
    before = pd.PeriodIndex(days, freq=frequency).shift(-1)
    values = panel.set_index(["ticker", "period"])["value"]
    found = values.reindex(pd.MultiIndex.from_arrays([tickers.map(symbol), before]))
    usual = panel.groupby("period")["value"].median().reindex(before)
    return pd.DataFrame({"value": found.to_numpy(), "usual": usual.to_numpy()}, tickers.index)


def selected(found: pd.DataFrame, reasons: pd.Series[str], wanted: Exposure) -> pd.DataFrame:
    """`exposure`, and each `reason` to drop an event."""
    value = found["value"]
    limit = found["usual"] if wanted.threshold is None else wanted.threshold
    why = np.select(
        [value.isna(), (value > limit) != (wanted.keep == "high")],
        [Dropped.EXPOSURE.because("none is known"), Dropped.EXPOSURE.because(f"not {wanted.keep}")],
        "",
    )
    reasons = reasons.mask(
        (reasons == "") & bool(wanted.keep), pd.Series(why, reasons.index, "str")
    )
    return pd.DataFrame({"exposure": value, "reason": reasons})
