"""A follow-up is no event of its own: it is dated by the first story of its chain."""

import pandas as pd

from nia.contracts.results import Dropped

LONGEST_CHAIN = pd.Timedelta(days=7)
"""A later story would select a date too far behind it, and is dropped."""


def dated_by_first_story(candidates: pd.DataFrame, point_in_time: bool) -> pd.DataFrame:
    found = candidates.copy()
    published, date_only = found.pop("first_published"), found.pop("first_date_only")
    is_late = found["published"] - published > LONGEST_CHAIN
    dropped = found["first_story"].notna() & (is_late | point_in_time)
    why = "only a first story counts" if point_in_time else "its chain began over a week before"
    return found.assign(
        published=found["published"].where(dropped, published),
        date_only=found["date_only"].where(dropped, date_only),
        reason=found["reason"].mask(dropped, Dropped.FOLLOW_UP.because(why)),
    )
