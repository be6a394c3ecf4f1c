"""The first window's CARs, regressed on the events' features."""

import pandas as pd

from nia.contracts.results import FEWEST_EVENTS
from nia.workers.impact.fit import Fit
from nia.workers.impact.regression import FEWEST_CLUSTERS, clustered, clusters_of, independent
from nia.workers.integration.panel import Index

COLUMNS = ("term", "coefficient", "error", "t", "p_value", "ci_low", "ci_high", "n", "clusters")
EVENTS_A_TERM = 5
MOST_LEVELS = 50


def regress(fit: Fit, used: pd.DataFrame, features: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The terms, and what could not be done, if anything."""
    has = features.notna().all(axis=1).to_numpy()
    clusters, nothing = clusters_of(used[has]), pd.DataFrame(columns=COLUMNS)
    if not clusters.by:
        return nothing, (
            f"There is no regression: the {has.sum():,} events that have every feature must span "
            f"{FEWEST_CLUSTERS} days or firms."
        )
    own = {str(name): _terms(values, clusters.codes) for name, values in features[has].items()}
    constant = pd.Series(1.0, features.index[has], name="constant")
    design = independent(pd.concat([constant, *own.values()], axis=1))
    if design.shape[1] > len(design) / EVENTS_A_TERM:
        return nothing, (
            f"There is no regression: its {design.shape[1]} terms need {EVENTS_A_TERM} events "
            f"each, and {len(design):,} have every feature."
        )
    lost = [name for name, terms in own.items() if not terms.columns.isin(design.columns).any()]
    caveat = (
        f"Left out of the regression: {', '.join(lost)}. A feature must vary by itself, and one of "
        f"text needs two values with {FEWEST_EVENTS} events on many dates."
    ) * bool(lost)
    if design.shape[1] == 1:
        return nothing, caveat
    table = clustered(fit.cars(fit.impact.windows[0])[has], design, clusters.codes)
    count = f"{clusters.codes.max() + 1} {clusters.by}s"
    return table.assign(n=len(design), clusters=count), caveat


def _terms(values: pd.Series[str] | pd.Series[float], clusters: Index) -> pd.DataFrame:
    """Text gives a term for each value, against the commonest.

    A value in few clusters would get far too small an error, so the rare ones are pooled.
    """
    if values.dtype.kind == "f":
        return values.to_frame()

    def spread(names: pd.Series[str]) -> pd.DataFrame:
        found = pd.Series(clusters, names.index).groupby(names).agg(["size", "nunique"])
        found = found[found["nunique"] >= FEWEST_CLUSTERS].sort_values(
            "size", ascending=False, kind="stable"
        )
        return found.head(MOST_LEVELS)

    names = values.astype("str")
    pooled = names.where(names.isin(spread(names).index), "the rest")
    commonest, *others = [*spread(pooled).index] or [""]
    return pd.DataFrame(
        {f"{values.name}: {v} against {commonest}": pooled == v for v in others}, values.index
    )
