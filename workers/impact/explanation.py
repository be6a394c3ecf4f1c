"""Where the first window's result comes from."""

import numpy as np
import pandas as pd

from nia.contracts.results import FEWEST_EVENTS
from nia.workers.impact.fit import Fit
from nia.workers.impact.headline import MeanTest, headline
from nia.workers.impact.multiplicity import holm
from nia.workers.impact.regression import clustered, clusters_of, independent

TESTED = list(MeanTest._fields[:5])
APART = "only a price move (set apart)"
DRIVERS = 10
EVENTS_A_TERM = 5
MOST_LEVELS = 50


def by_group(fit: Fit, groups: pd.DataFrame) -> pd.DataFrame:
    window, rows = fit.impact.windows[0], []
    cars = fit.cars(window)
    for by, names in groups.items():
        for name, members in sorted(names.groupby(names).indices.items()):
            test = MeanTest(len(members), cars[members].mean())
            if len(members) >= FEWEST_EVENTS:
                test = headline(fit.take(members), window, cars[members])
            rows.append({"by": by, "group": name, **test._asdict()})
    found = pd.DataFrame(rows, columns=["by", "group", *TESTED])
    return found.assign(p_adjusted=holm(found["p_value"].to_numpy(float)))


def regress(fit: Fit, used: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """CARs on the features. Text gives a term for each value but the commonest."""
    has = features.notna().all(axis=1).to_numpy()
    terms = [pd.Series(1.0, features.index[has], name="constant")]
    for name, values in features[has].items():
        if values.dtype.kind == "f":
            terms.append(values)
        else:
            levels = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            terms += [(values == v).rename(f"{name}: {v}") for v in levels.index[1:MOST_LEVELS]]
    design, clusters = independent(pd.concat(terms, axis=1)), clusters_of(used[has])
    columns = ["term", "coefficient", "error", "t", "p_value", "ci_low", "ci_high", "n", "clusters"]
    if not clusters.by or not 1 < design.shape[1] <= len(design) / EVENTS_A_TERM:
        return pd.DataFrame(columns=columns)
    table = clustered(fit.cars(fit.impact.windows[0])[has], design, clusters.codes)
    return table.assign(n=len(design), clusters=f"{clusters.codes.max() + 1} {clusters.by}s")


def drivers(fit: Fit, used: pd.DataFrame) -> pd.DataFrame:
    """The events that pull the mean furthest its way, and the result as each in turn is removed."""
    window, rows = fit.impact.windows[0], []
    cars = fit.cars(window)
    left, order = cars.copy(), np.argsort(-cars * np.sign(cars.sum()), kind="stable")
    for at in order[: min(DRIVERS, len(cars) // 2)]:
        left[at] = np.nan
        test = headline(fit, window, left).if_enough()
        event = used.iloc[at].reindex(["ticker", "day0", "title"])
        rows.append((*event, cars[at], test.mcar, test.p_value))
    columns = ["ticker", "day0", "title", "car", "mcar_without", "p_without"]
    return pd.DataFrame(rows, columns=columns).astype({"day0": "M8[us]", "title": "str"})


def drift(fit: Fit) -> pd.DataFrame:
    """The days before the first window, if the study has any."""
    before = fit.impact.span[0], min(fit.impact.windows[0][0], 0) - 1
    tests = [(*before, *headline(fit, before).if_enough()[:5])] if before[0] <= before[1] else []
    return pd.DataFrame(tests, columns=["start", "end", *TESTED])
