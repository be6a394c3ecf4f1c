"""Why an event's returns cannot be used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nia.contracts.results import Dropped
from nia.contracts.study import FACTORS, Impact
from nia.workers.integration.panel import Events, Index, Mask, Panel, Running, total


def shortfalls(
    panel: Panel, events: Events, impact: Impact, ended: Index, blanked: dict[str, Events]
) -> NDArray[np.object_]:
    """A reason for each event, or nothing. `blanked` has the returns taken out, by reason."""
    primary, estimation, span = impact.windows[0], impact.estimation, impact.span
    needed = [panel.market] if impact.model != "mean" else []
    if impact.model in FACTORS:
        needed = [panel.factor(name) for name in ("rf", *FACTORS[impact.model])]
    is_covered = panel.by_firm(np.isfinite(sum(needed, np.zeros(panel.market.shape))))
    priced = ~np.isnan(panel.stock)
    known = priced & is_covered
    single, moves = panel.one_day(known), Running(known & (panel.stock != 0))
    complete = panel.is_complete(Running(known), events, primary)
    is_short = total(single, events, estimation) < (estimation[1] - estimation[0] + 1) / 2
    lacking = events.take(rows := np.flatnonzero(is_short | ~complete))

    def among_lacking(found: Mask) -> Mask:
        return np.isin(np.arange(len(complete)), rows[found])

    def holds(cells: Events) -> Mask:
        marked = np.zeros(known.shape, bool)
        marked[cells] = True
        return among_lacking(total(marked, lacking, primary) > 0)

    def is_flat(window: tuple[int, int]) -> Any:
        return moves.over(events.firm, events.day0 + window[0], events.day0 + window[1]) == 0

    is_own = np.zeros(len(priced), bool)
    if impact.model not in (*FACTORS, "mean"):
        is_own = (panel.stock == panel.by_firm(panel.market)).sum(1) > 0.9 * priced.sum(1)
    index = Events(panel.exchange[events.firm], events.day0)
    faults: dict[str, Any] = {
        **{why: holds(cells) for why, cells in blanked.items() if len(cells.firm)},
        Dropped.NO_PRICES.because("there are none around day 0"): among_lacking(
            total(priced, lacking, span) == 0
        ),
        Dropped.NO_FACTORS.because("the factor files do not cover its days"): (
            impact.model in FACTORS
            and among_lacking(total(priced & ~known, lacking, (estimation[0], primary[1])) > 0)
        ),
        Dropped.SHORT_HISTORY.because("under half of the estimation window has returns"): is_short,
        Dropped.DELISTED.because("its prices end too soon; see [impact] delisting_return"): (
            ~complete & (ended[events.firm] < events.day0 + primary[1])
        ),
        Dropped.MISSING_RETURNS.because(f"no price at an end of {list(primary)}"): ~complete,
        Dropped.SUSPECT_PRICES.because('they are the benchmark\'s; try model = "mean"'): (
            is_own[events.firm]
        ),
        Dropped.SUSPECT_PRICES.because("they never change in the estimation window"): (
            is_flat(estimation)
            | (bool(needed) and total(abs(needed[-1]) > 0, index, estimation) == 0)
        ),
        Dropped.SUSPECT_PRICES.because("they never change around the event"): (
            is_flat(span) & (span[1] - span[0] >= 10)
        ),
    }
    found = np.select(np.broadcast_arrays(*faults.values()), range(len(faults)), len(faults))
    return np.asarray(np.array([*faults, ""], object)[found])
