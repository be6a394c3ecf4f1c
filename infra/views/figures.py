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


def lines_figure(
    lines: Mapping[str, Mapping[date, float]],
    title: str,
    form: str = "{:g}",
    *,
    from_zero: bool = True,
) -> str:
    """Up to five series over time. Among several, the first is the reference."""
    days = sorted({day for line in lines.values() for day in line})
    levels = [level for line in lines.values() for level in line.values()]
    months = [
        date(year, month, 1)
        for year in range(days[0].year, days[-1].year + 1)
        for month in range(1, 13)
    ]
    months = [month for month in months if days[0] <= month <= days[-1]]
    step = next((n for n in (1, 3, 6, 12, 24, 60, 120) if len(months) <= 7 * n), 600)
    marks = [day for day in months if (12 * day.year + day.month - 1) % step == 0]
    return render(
        "lines.svg",
        lines={name: sorted(line.items()) for name, line in lines.items()},
        title=title,
        form=form,
        marks={day: f"{day:%Y}" if step >= 12 else f"{day:%b %Y}" for day in marks}
        or {days[0]: days[0]},
        x=Scale(days[0].toordinal(), max(days[-1].toordinal(), days[0].toordinal() + 1), 76, 760),
        y=Scale.around([*levels, *[0] * from_zero], 250, 16),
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
