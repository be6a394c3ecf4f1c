"""The pictures. Each is an SVG file that stands alone, and that a page can also hold."""

import numpy as np
import pandas as pd

from nia.contracts.results import FEWEST_EVENTS, LEVEL
from nia.infra.store import records
from nia.infra.views import render
from nia.infra.views.charts import Scale
from nia.infra.views.figures import curve_figure
from nia.workers.report.tables import Tables

SCAN_ROWS = 30


def study_figures(tables: Tables) -> dict[str, str]:
    figures = {}
    if len(curve := tables["curve"]):
        figures["curve"] = curve_figure(records(curve))
    primary = tables["windows"].iloc[0]
    if primary["n"] >= FEWEST_EVENTS and primary["p_placebo"] >= 0:
        real, *others = tables["placebo"]["t"]
        counts, edges = np.histogram(others, 30)
        figures["placebo"] = render(
            "placebo.svg",
            real=real,
            bars=list(zip(edges, edges[1:], counts, strict=False)),
            x=Scale.around([real, *edges], 24, 776),
            y=Scale(0, int(counts.max()), 170, 28),
        )
    return figures


def scan_figure(scan: pd.DataFrame) -> str:
    shown = scan[scan["p_value"].notna()].head(SCAN_ROWS)
    return render(
        "scan.svg",
        rows=shown.assign(is_found=shown["q_value"] < LEVEL).to_dict("records"),
        x=Scale.around([0, *shown["ci_low"], *shown["ci_high"]], 390, 780),
    )
