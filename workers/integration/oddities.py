"""The returns that a reader should be told of, and the taking out of the false ones."""

import numpy as np
import pandas as pd

from nia.contracts.study import Impact
from nia.workers.integration.jumps import FALSE, jumps
from nia.workers.integration.panel import Events, Index, Panel, total
from nia.workers.integration.returns import NEVER

DELISTING = "delisting"
COLUMNS = ["ticker", "date", "move", "kind"]


def weed(
    panel: Panel, events: Events, names: list[str], vouched: Index, impact: Impact
) -> tuple[Events, pd.DataFrame]:
    """Take the false returns out of one exchange's panel. `names` ends with the benchmark's.

    Gives the firms' cells that it emptied, and the odd returns within reach of an event.
    """
    cells, kinds = jumps(panel.stock, panel.volume)
    kinds = np.where(
        np.isin(cells.firm, vouched) | (cells.day0 == panel.last[cells.firm]), "", kinds
    )
    false, paid = cells.take(kinds == FALSE), np.flatnonzero(panel.last < NEVER)
    cells = Events(np.append(cells.firm, paid), np.append(cells.day0, panel.last[paid]))
    kinds = np.append(kinds, [DELISTING] * len(paid))
    happens = np.zeros(panel.stock.shape, bool)
    happens[events] = True
    near, far = (total(happens, cells, (-w[1], -w[0])) > 0 for w in (impact.span, impact.reach))
    told = (kinds != "") & np.where(np.isin(kinds, (FALSE, DELISTING)), far, near)
    cells, (index, own) = cells.take(told), jumps(panel.market, panel.volume[:, :0])
    index = index.take(own == FALSE)
    columns = (
        [*(names[firm] for firm in cells.firm), *[names[-1]] * len(index.firm)],
        panel.dates[0, np.append(cells.day0, index.day0)],
        np.append(panel.stock[cells], panel.market[index]),
        [*kinds[told].tolist(), *[FALSE] * len(index.firm)],
    )
    panel.stock[false] = panel.market[index] = np.nan
    return false, pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
