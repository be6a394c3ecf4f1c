"""The same events under every model that the study's data allow."""

import numpy as np
import pandas as pd

from nia.workers.impact.explanation import TESTED
from nia.workers.impact.fit import Fit, fit_events
from nia.workers.impact.headline import headline
from nia.workers.impact.models import MODELS


def robustness(fit: Fit) -> pd.DataFrame:
    """GARCH is slow, so it is here only if it is the study's own."""
    rows = []
    for name in dict.fromkeys([fit.impact.model, *(name for name in MODELS if name != "garch")]):
        other, model = fit, MODELS[name](fit.panel, np.asarray)
        if pd.isna(sum(model.regressors.values(), model.less)).all():
            continue
        if name != fit.impact.model:
            other = fit_events(fit.panel, fit.events, fit.impact.model_copy(update={"model": name}))
        rows += [(name, *window, *headline(other, window)[:5]) for window in fit.impact.windows]
    return pd.DataFrame(rows, columns=["model", "start", "end", *TESTED])
