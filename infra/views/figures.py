"""The pictures that a worker draws for a report, and the app draws again with other marks."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from nia.contracts.results import FEWEST_EVENTS
from nia.infra.views import render
from nia.infra.views.charts import Scale

Rows = Sequence[Mapping[str, Any]]
LABEL_WIDTH, LABEL_HEIGHT = 7.5, 16
"""Of a character, and of a line."""


def curve_figure(*curves: Rows, measure: str = "MCAR") -> str:
    """One price path, or two. Each row has `day, n, mcar`, and with enough events an interval."""
    bands = [
        [p for p in curve if p["n"] >= FEWEST_EVENTS and math.isfinite(p["ci_low"])]
        for curve in curves
    ]
    days = [point["day"] for curve in curves for point in curve]
    levels = [point["mcar"] for curve in curves for point in curve]
    levels += [point[end] for band in bands for point in band for end in ("ci_low", "ci_high")]
    return render(
        "curve.svg",
        curves=list(zip(curves, bands, strict=True)),
        measure=measure,
        x=Scale(min(days) - 1, max(days), 76, 780, whole=True),  # from zero, the day before
        y=Scale.around([0, *levels], 300, 16),
    )


def share_figure(shares: Mapping[date, float]) -> str:
    """A topic's share of the news, by period."""
    days = sorted(shares)
    return render(
        "share.svg",
        points=[(day, shares[day]) for day in days],
        x=Scale(days[0].toordinal(), days[-1].toordinal(), 76, 780),
        y=Scale.around([0, *shares.values()], 190, 16),
    )


def topic_map(dots: Rows, link: str = "") -> str:
    """Each has `topic, label, size, x, y, radius, colour`. With `link`, its id ends an address."""
    shown, named = sorted(dots, key=lambda dot: -dot["size"]), list[dict[str, Any]]()
    for dot in shown:  # the largest are named first, and then any that has room
        name = ", ".join(dot["label"].split(", ")[:2])[:24]
        half = LABEL_WIDTH * len(name) / 2 + 6
        middle = min(max(dot["x"], half), 800 - half)
        if len(named) < 60 and all(
            abs(middle - other["middle"]) > half + other["half"]
            or abs(dot["y"] - other["y"]) > 1.5 * LABEL_HEIGHT
            for other in named
        ):
            named.append({"name": name, "half": half, "middle": middle, "y": dot["y"]})
    return render("map.svg", dots=shown, named=named, link=link)
