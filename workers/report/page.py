"""What the report shows of each table."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nia.contracts.results import Summary
from nia.contracts.study import MODEL_NAMES
from nia.workers.report.exhibits import Exhibit
from nia.workers.report.notes import largest_firm
from nia.workers.report.tables import Tables

TOPICS, PICKS_A_TOPIC, NEAR_MISSES, EVENTS = 20, 8, 15, 300
"""How many the page lists. The CSV files have them all."""


def report_context(
    summary: Summary,
    tables: Tables,
    cars: ArrayLike,
    exhibits: dict[str, Exhibit],
    figures: dict[str, str],
) -> dict[str, Any]:
    """Plain values, which the app shows again. `cars` are of the first window."""
    events, articles = tables["events"], tables["articles"]
    used = events.assign(number=range(len(events)))[events["status"] == "used"]
    used = used.assign(car=np.asarray(cars))
    topics = (
        tables["topics"].sort_values(["articles_selected", "size"], ascending=False).head(TOPICS)
    )
    ranked = articles.sort_values("score", ascending=False, kind="stable")
    picks, misses = (ranked[ranked["selected"] == side] for side in (True, False))
    return dict(  # noqa: C408
        largest=largest_firm(events),
        firms=used["ticker"].nunique(),
        exhibits={name: exhibit._asdict() for name, exhibit in exhibits.items()},
        figures=figures,
        model=MODEL_NAMES[summary.parameters.impact.model],
        curve=_rows(tables["curve"]),
        shifts=len(tables["placebo"]) - 1,
        topics=[
            row | {"picks": _spread(picks[picks["topic"] == row["topic"]])} for row in _rows(topics)
        ],
        topic_count=int((tables["topics"]["topic"] >= 0).sum()),
        weakest=_rows(picks.tail(NEAR_MISSES // 2)),
        near_misses=_rows(misses.head(NEAR_MISSES)),
        events=_rows(used.sort_values("car", key=abs, ascending=False).head(EVENTS)),
        dropped=events.loc[events["status"] == "dropped", "reason"]
        .str.split(":")
        .str[0]
        .value_counts()
        .to_dict(),
    )


def _rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.to_dict("records")


def _spread(picks: pd.DataFrame) -> list[dict[Any, Any]]:
    """From the best match to the worst, so that the sample does not flatter the selection."""
    last = len(picks) - 1
    return _rows(
        picks.iloc[sorted({i * last // (PICKS_A_TOPIC - 1) for i in range(PICKS_A_TOPIC)})]
        if len(picks)
        else picks
    )
