"""Every topic and tone as a study of its own."""

from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nia.contracts.results import LEVEL
from nia.workers.impact.fit import Fit
from nia.workers.impact.headline import of_part
from nia.workers.impact.multiplicity import q_values

COLUMNS = (
    *("topic", "tone", "n", "mcar", "p_value", "q_value", "ci_low", "ci_high", "firms"),
    *("n_early", "mcar_early", "q_early", "n_later", "mcar_later", "p_later", "check"),
)


def later_from(used: pd.DataFrame, given: date | None) -> pd.Timestamp:
    """By default, the last third of the events checks the first two."""
    return pd.Timestamp(given or used["day0"].quantile(2 / 3, "higher"))


def rank(fit: Fit, used: pd.DataFrame, split: pd.Timestamp) -> pd.DataFrame:
    """Discoveries first, by the size of their effect; then the other tested rows, by their p."""
    window, rows = fit.impact.windows[0], []
    cars, is_later = fit.cars(window), (used["day0"] >= split).to_numpy()

    tested = partial(of_part, fit, window, cars)
    samples: dict[Any, Any] = used.groupby(["topic", "tone"]).indices
    for (topic, tone), members in samples.items():
        early, later = (tested(members[is_later[members] == side]) for side in (False, True))
        # One-sided: the earlier period has said which way.
        agrees = early.mcar * later.mcar > 0
        rows.append(
            {"topic": topic, "tone": tone, **tested(members)._asdict()}
            | {"firms": len(set(fit.events.firm[members]))}
            | {"n_early": early.n, "mcar_early": early.mcar, "q_early": early.p_value}
            | {"n_later": later.n, "mcar_later": later.mcar}
            | {"p_later": later.p_value / 2 if agrees else 1 - later.p_value / 2}
        )
    found = pd.DataFrame(rows, columns=COLUMNS)
    found["q_value"] = q_values(found["p_value"].to_numpy(float))
    found["q_early"] = q_values(found["q_early"].to_numpy(float))
    checks = {
        "too few": found["p_later"].isna() | found["q_early"].isna(),
        "confirmed": (found["q_early"] < LEVEL) & (found["p_later"] < LEVEL),
        "same sign": found["p_later"] < 0.5,
    }
    found["check"] = np.select(list(checks.values()), list(checks), "other sign")
    # Where there is no discovery, the largest estimates are only the noisiest.
    chance = found["p_value"].mask(found["q_value"] < LEVEL, 0)
    keys = found["topic"], -found["mcar"].abs(), chance
    return found.iloc[np.lexsort([key.to_numpy(float) for key in keys])].reset_index(drop=True)
