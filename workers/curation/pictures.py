"""The pictures of a topic model, and of a comparison of several."""

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from nia.infra.store import records
from nia.infra.views import render
from nia.infra.views.charts import Scale
from nia.infra.views.figures import LABEL_HEIGHT
from nia.workers.curation.communities import Layout

COLOURS = (
    *("#1f77b4", "#e6831e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#d85fb4", "#a0a114", "#17a2b0", "#6b7fd7"),
)


def coloured(topics: pd.DataFrame) -> pd.DataFrame:
    return topics.assign(colour=[COLOURS[c % len(COLOURS)] for c in topics["community"]])


def placed(topics: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """With their circles on the map."""
    x, y = (
        Scale(values.min() - 1, values.max() + 1, 40, end)
        for values, end in zip(layout.places.T, (760, 520), strict=True)
    )
    return coloured(topics).assign(
        x=list(map(x, layout.places[:, 0])),
        y=list(map(y, layout.places[:, 1])),
        radius=(2 + 18 * np.sqrt(topics["size"] / max(topics["size"].max(), 1))).round(1),
    )


def dendrogram(topics: pd.DataFrame, layout: Layout) -> str:
    """Drawn from the linkage itself, since scipy's recursion fails on a deep tree."""
    order = hierarchy.leaves_list(layout.tree)
    x = Scale(0.95 * layout.tree[:, 2].min(), max(layout.tree[:, 2].max(), 1e-9), 330, 790)
    leaves = records(coloured(topics))
    for row, leaf in enumerate(order):
        leaves[leaf] |= {"x": x.start, "y": 34 + LABEL_HEIGHT * row}
    nodes, joins = list(leaves), []
    for left, right, distance, _ in layout.tree:
        one, other = nodes[int(left)], nodes[int(right)]
        is_one = one["community"] == other["community"] >= 0
        nodes.append(
            {
                "x": x(distance),
                "y": (one["y"] + other["y"]) / 2,
                "community": one["community"] if is_one else -1,
            }
        )
        nodes[-1]["colour"] = one["colour"] if is_one else "#8893a1"
        joins.append((one, other, nodes[-1]))
    return render(
        "dendrogram.svg", leaves=leaves, joins=joins, x=x, height=34 + LABEL_HEIGHT * len(leaves)
    )


def attention_chart(attention: pd.DataFrame, labels: pd.Series[str]) -> str:
    """A small panel for each topic of `labels`, each to its own height."""
    periods = attention["period"].drop_duplicates().sort_values()
    days = (attention["period"] - periods.iloc[0]).dt.days
    x, panels = Scale(0, max(days.max(), 1), 0, 236), []
    for topic, label in labels.items():
        own = attention[attention["topic"] == topic]
        y = Scale(0, max(own["attention"].max(), 1e-9), 84, 24)
        points = list(zip(map(x, days[own.index]), map(y, own["attention"]), strict=True))
        panels.append({"label": f"{topic}: {label}", "peak": y.high, "points": points})
    form = "%b %Y" if (periods.dt.day == 1).all() else "%Y-%m-%d"
    ends = [f"{period:{form}}" for period in periods.iloc[[0, -1]]]
    return render("attention.svg", panels=panels, ends=ends)


def coherence_chart(tried: pd.DataFrame) -> str:
    """c_v against the number of topics. `tried` has `series, topics, c_v`."""
    tried = tried.dropna(subset="c_v").sort_values("topics")
    series = [
        {"name": name, "colour": COLOURS[at % len(COLOURS)], "points": records(own)}
        for at, (name, own) in enumerate(tried.groupby("series"))
    ]
    x, y = (
        Scale.around([0, *tried["topics"]], 60, 560),
        Scale.around(tried["c_v"].tolist() or [0], 280, 16),
    )
    return render("coherence.svg", series=series, x=x, y=y)
