"""Why an event's returns cannot be used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nia.contracts.results import Dropped
from nia.contracts.study import Impact
from nia.workers.integration.panel import Events, Index, Mask, Panel, Running, total


def shortfalls(
    panel: Panel, events: Events, impact: Impact, ended: Index, blanked: dict[str, Events]
) -> NDArray[np.object_]:
    """A reason for each event, or nothing. `blanked` has the returns taken out, by reason."""
    primary, estimation, span = impact.windows[0], impact.estimation, impact.span
    needed = [panel.market] * impact.needs_benchmark + list(map(panel.factor, impact.factors))
    is_covered = panel.by_firm(np.isfinite(sum(needed, np.zeros(panel.market.shape))))
    priced = ~np.isnan(panel.stock)
    known = priced & is_covered
    complete = panel.is_complete(Running(known), events, primary)
    is_short = total(panel.one_day(known), events, estimation) < impact.fewest_days
    lacking = events.take(rows := np.flatnonzero(is_short | ~complete))

    def among_lacking(found: Mask) -> Mask:
        return np.isin(np.arange(len(complete)), rows[found])

    def holds(cells: Events) -> Mask:
        marked = np.zeros(known.shape, bool)
        marked[cells] = True
        return among_lacking(total(marked, lacking, primary) > 0)

    is_own = np.zeros(len(priced), bool)
    if impact.needs_benchmark:
        is_own = (panel.stock == panel.by_firm(panel.market)).sum(1) > 0.9 * priced.sum(1)
    faults: dict[str, Any] = {
        **{why: holds(cells) for why, cells in blanked.items() if len(cells.firm)},
        Dropped.NO_PRICES.because(
            "there are none around day 0, or they never change"
        ): among_lacking(total(priced, lacking, span) == 0),
        Dropped.NO_FACTORS.because("the factor files do not cover its days"): (
            bool(impact.factors)
            and among_lacking(total(priced & ~known, lacking, (estimation[0], primary[1])) > 0)
        ),
        Dropped.SHORT_HISTORY.because("under half of the estimation window has returns"): is_short,
        Dropped.DELISTED.because("its prices end too soon; see [impact] delisting_return"): (
            ~complete & (ended[events.firm] < events.day0 + max(primary[1], 0))
        ),
        Dropped.MISSING_RETURNS.because(f"no price at an end of {list(primary)}"): ~complete,
        Dropped.SUSPECT_PRICES.because('they are the benchmark\'s; try model = "mean"'): (
            is_own[events.firm]
        ),
    }
    found = np.select(np.broadcast_arrays(*faults.values()), range(len(faults)), len(faults))
    return np.asarray(np.array([*faults, ""], object)[found])
