"""What the report shows of each table."""

from typing import Any

import pandas as pd

from nia.contracts.results import Summary
from nia.infra.views import render
from nia.infra.views.charts import Axes
from nia.workers.report.finding import Tables, largest_firm

TOPICS, PICKS_A_TOPIC, NEAR_MISSES, EVENTS = 20, 8, 15, 300
"""How many the page lists. The CSV files have them all."""


def report_page(summary: Summary, tables: Tables) -> str:
    events, curve, articles = tables["events"], tables["curve"], tables["articles"]
    impact = summary.parameters.impact
    used = events[events["status"] == "used"]
    used = used.assign(car=tables["cars"]["car"].to_numpy()[:: len(impact.windows)])
    topics = (
        tables["topics"].sort_values(["articles_selected", "size"], ascending=False).head(TOPICS)
    )
    ranked = articles.sort_values("score", ascending=False, kind="stable")
    picks, misses = (ranked[ranked["selected"] == side] for side in (True, False))
    return render(
        "report.html",
        summary=summary,
        study=summary.parameters,
        largest=largest_firm(events),
        firms=used["ticker"].nunique(),
        curve=_rows(curve),
        axes=Axes.around(curve["day"], curve[["mcar", "ci_low", "ci_high"]].to_numpy().ravel())
        if len(curve)
        else None,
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
