"""The pictures. Each is an SVG file that stands alone, and that a page can also hold."""

import numpy as np
import pandas as pd

from nia.contracts.results import FEWEST_EVENTS, LEVEL
from nia.infra.views import render
from nia.infra.views.charts import Scale
from nia.workers.report.tables import Tables

SCAN_ROWS = 30


def study_figures(tables: Tables) -> dict[str, str]:
    figures = {}
    if len(curve := tables["curve"]):
        is_tested = curve["n"].iloc[0] >= FEWEST_EVENTS
        band = curve.dropna() if is_tested else curve[:0]
        figures["curve"] = render(
            "curve.svg",
            points=curve.to_dict("records"),
            band=band.to_dict("records"),
            # A curve starts from zero, the day before its first.
            x=Scale(curve["day"].min() - 1, curve["day"].max(), 76, 780, whole=True),
            y=Scale.around([0, *curve["mcar"], *band["ci_low"], *band["ci_high"]], 300, 16),
        )
    primary = tables["windows"].iloc[0]
    if primary["n"] >= FEWEST_EVENTS and primary["p_placebo"] >= 0:
        real, *others = tables["placebo"]["t"]
        counts, edges = np.histogram(others, 30)
        figures["placebo"] = render(
            "placebo.svg",
            real=real,
            bars=list(zip(edges, edges[1:], counts, strict=False)),
            x=Scale.around([real, *edges], 24, 776),
            y=Scale(0, counts.max(), 170, 28),
        )
    return figures


def scan_figure(scan: pd.DataFrame) -> str:
    shown = scan[scan["p_value"].notna()].head(SCAN_ROWS)
    return render(
        "scan.svg",
        rows=shown.assign(is_found=shown["q_value"] < LEVEL).to_dict("records"),
        x=Scale.around([0, *shown["ci_low"], *shown["ci_high"]], 390, 780),
    )
