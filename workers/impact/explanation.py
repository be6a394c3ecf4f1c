"""Where the first window's result comes from."""

import numpy as np
import pandas as pd

from nia.workers.impact.fit import Fit
from nia.workers.impact.headline import MeanTest, of_all, of_part
from nia.workers.impact.multiplicity import holm

TESTED = list(MeanTest._fields[:5])
APART = "only a price move (set apart)"
DRIVERS = 10


def by_group(fit: Fit, groups: pd.DataFrame) -> pd.DataFrame:
    window, rows = fit.impact.windows[0], []
    cars = fit.cars(window)
    for by, names in groups.items():
        for name, members in sorted(names.groupby(names).indices.items()):
            test = of_part(fit, window, cars, np.asarray(members))
            rows.append({"by": by, "group": name, **test._asdict()})
    found = pd.DataFrame(rows, columns=["by", "group", *TESTED])
    return found.assign(p_adjusted=holm(found["p_value"].to_numpy(float)))


def drivers(fit: Fit, used: pd.DataFrame) -> pd.DataFrame:
    """The events that pull the mean furthest its way, and the result as each in turn is removed."""
    window, rows = fit.impact.windows[0], []
    cars = fit.cars(window)
    order = np.argsort(-cars * np.sign(cars.sum()), kind="stable")
    for removed, at in enumerate(order[: min(DRIVERS, len(cars) // 2)], 1):
        test = of_part(fit, window, cars, order[removed:])
        event = used.iloc[at].reindex(["ticker", "day0", "title"])
        rows.append((*event, cars[at], test.mcar, test.p_value))
    columns = ["ticker", "day0", "title", "car", "mcar_without", "p_without"]
    return pd.DataFrame(rows, columns=columns).astype({"day0": "M8[us]", "title": "str"})


def drift(fit: Fit) -> pd.DataFrame:
    """The days before the first window, if the study has any."""
    before = fit.impact.span[0], min(fit.impact.windows[0][0], 0) - 1
    tests = [(*before, *of_all(fit, before)[:5])] if before[0] <= before[1] else []
    return pd.DataFrame(tests, columns=["start", "end", *TESTED])
