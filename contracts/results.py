"""What `results.json` holds, and how its numbers are shown."""

import math
from datetime import date
from enum import StrEnum

from nia.contracts.base import Contract
from nia.contracts.requests import Scorer
from nia.contracts.stream import PastImpact
from nia.contracts.study import Study

PENDING = "pending: its window ends after the last price"
"""The `reason` of an event that a later run will measure."""


FEWEST_EVENTS = 10
"""Below this, a t test rests on returns being normal, which they are not."""
LEVEL = 0.05
TABLES = (
    *("topics", "articles", "mentions", "events", "set_aside", "abnormal_returns", "cars"),
    *("windows", "curve", "robustness", "placebo", "groups", "regression", "drivers", "activity"),
    *("long_run", "portfolios", "jumps", "scan"),
    *("predictions", "models", "portfolio"),
)
"""The CSV files that a study or a scan may write."""


class Dropped(StrEnum):
    """How the `reason` of a dropped event starts."""

    BAD_ROW = "bad row"
    UNKNOWN_EXCHANGE = "unknown exchange"
    FOLLOW_UP = "follow-up"
    MERGED = "merged"
    NO_PRICES = "no prices"
    SHORT_HISTORY = "short history"
    MISSING_RETURNS = "missing returns"
    SUSPECT_PRICES = "suspect prices"
    DELISTED = "delisted"
    NO_FACTORS = "no factors"
    CONFOUNDED = "confounded"
    EXPOSURE = "exposure"
    EXCLUDED = "excluded"
    PRICE_MOVE = "price move"
    TOO_SOON = "too soon"

    def because(self, detail: str) -> str:
        return f"{self}: {detail}"


class FunnelStep(Contract):
    name: str
    label: str
    count: int
    unit: str


class Preview(Contract):
    """How an uploaded file was read."""

    summary: str
    columns: dict[str, str | None]
    """What each of the file's first columns was taken for. Null: it is not used."""
    sample: list[dict[str, str]]
    """The first rows, as they were understood."""
    bad_rows: int
    problems: list[str]
    """Of the first bad rows."""
    names: list[str] = []
    """A price file's tickers, or a company list's sectors."""


class Finding(Contract):
    headline: str
    finding: str
    notes: list[str]
    """What a reader must know before relying on the finding."""


class Summary(Finding):
    parameters: Study
    timezone: str | None
    """Of the times that carried no zone."""
    learnt_through: date | None
    """Point in time: the last day whose news the topic model and `about` learnt from."""
    inputs: dict[str, str]
    """Each file's SHA-256."""
    versions: dict[str, str]
    funnel: list[FunnelStep]
    seconds: dict[str, float]
    windows: list[dict[str, int | float | None]] = []
    ranking: list[dict[str, int | float | str | None]] = []
    """Of a scan: the rows of `scan.csv`."""
    models: list[dict[str, int | float | str | None]] = []
    """Of a prediction: the rows of `models.csv`."""


class Precedent(Contract):
    """A finished study's finding, and what decides whether a new article is of its kind."""

    impact: PastImpact
    study: Study
    companies: tuple[str, ...]
    """What its linker is made from."""
    scorer: Scorer = Scorer()
    tickers: tuple[str, ...]
    """Those that it is limited to, if it is."""
    threshold: float | None
    """Of sentiment, with "mean" resolved."""
    about: str | None
    """The key of its `about` scores."""


def percent(fraction: float | None) -> str:
    return "n/a" if fraction is None or math.isnan(fraction) else f"{fraction:+.2%}"


def probability(p: float | None, equals: str = "") -> str:
    if p is None or math.isnan(p):
        return "n/a"
    # A value under 0.05 must not read as 0.050.
    digits = next(d for d in range(3, 17) if p >= LEVEL or round(p, d) < LEVEL or d == 16)
    return "< 0.001" if p < 0.001 else f"{equals}{p:.{digits}f}"
