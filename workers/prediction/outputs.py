"""What a prediction writes: its summary, its tables and its figures."""

from collections.abc import Iterator
from datetime import date, timedelta

import pandas as pd

from nia.contracts.results import FunnelStep, Summary
from nia.infra.store import Run, Store, records
from nia.workers.prediction import verdict
from nia.workers.report.summary import summary_of

JUMP = 0.45
COLUMNS = ["ticker", "date", "model", "probability", "went_up", "next_return", "fitted"]


def summary(run: Run, store: Store, predictions: pd.DataFrame, models: pd.DataFrame) -> Summary:
    predicted = predictions.drop_duplicates(["ticker", "date"])
    notes = list(_notes(run, store.artefacts.get_frame(run.pins["returns"]), predicted))
    counts = [
        *run.pins["counts"],
        (f"Predicted, from {run.pins['first']}", (len(predicted), "firm-days")),
    ]
    return summary_of(
        run,
        store,
        **dict(verdict.finding(models, run.study.predict.cost_bps, notes)),
        funnel=[
            FunnelStep(name=step, label=step, count=n, unit=unit) for step, (n, unit) in counts
        ],
        models=records(models.astype(object).where(models.notna(), None)),
    )


def written(predictions: pd.DataFrame) -> pd.DataFrame:
    moved = predictions["next_return"]
    days = {name: predictions[name].dt.date for name in ("date", "fitted")}
    return predictions.assign(**days, went_up=(moved > 0).astype("boolean").mask(moved.isna()))[
        COLUMNS
    ]


def _notes(run: Run, returns: pd.DataFrame, predicted: pd.DataFrame) -> Iterator[str]:
    if run.pins["first"] != str(
        wanted := date.fromisoformat(run.pins["learnt_through"]) + timedelta(1)
    ):
        yield (
            f"By {wanted} there was too little to learn from. The test starts "
            f"on {run.pins['first']}."
        )
    if untimed := run.pins["untimed"]:
        yield (
            f"{untimed:,} stories have a date and no time, and count as known by that day's close. "
            "Any that came after it make the result look better than it could be traded."
        )
    if unpriced := run.pins["unpriced"]:
        named = ", ".join(unpriced[:10]) + " and more" * (len(unpriced) > 10)
        yield f"Companies with news and no prices: {named}."
    tested = returns[returns["date"].between(*predicted["date"].agg(["min", "max"]))]
    for jump in records(tested[tested["held_return"].abs() > JUMP].head(3)):
        yield (
            f"{jump['ticker']} moves {jump['held_return']:+.0%} after {jump['date']:%Y-%m-%d}. "
            "Check that its prices are adjusted for splits."
        )
