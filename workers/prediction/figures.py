"""The portfolio over time, and box plots of the predicted chances."""

import pandas as pd

from nia.contracts.study import PREDICTORS
from nia.infra.views import render
from nia.infra.views.charts import Scale
from nia.infra.views.figures import lines_figure
from nia.workers.prediction.verdict import EVERY

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def portfolio_figure(portfolio: pd.DataFrame) -> str:
    days, names = portfolio["date"].dt.date, {EVERY: "Every stock"} | PREDICTORS
    lines = {
        name: dict(zip(days, portfolio[key], strict=True))
        for key, name in names.items()
        if key in portfolio
    }
    return lines_figure(lines, "The portfolio's value", "${:,.0f}", from_zero=False)


def box_figure(predictions: pd.DataFrame) -> str:
    ended = predictions.dropna(subset="next_return")
    boxes = {
        PREDICTORS[str(model)]: {
            bool(went_up): chances.quantile(QUANTILES).tolist()
            for went_up, chances in own["probability"].groupby(own["next_return"] > 0)
        }
        for model, own in ended.groupby("model", sort=False)
    }
    levels = [level for pair in boxes.values() for box in pair.values() for level in box]
    return render("boxes.svg", boxes=boxes, x=Scale.around([0.5, *levels], 290, 780))
