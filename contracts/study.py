"""The study file's sections."""

import re
from datetime import date
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    StrictBool,
    Tag,
    model_validator,
)

from nia.contracts.base import Contract
from nia.contracts.exposure import Exposure
from nia.contracts.fields import AnyCase, NotEmpty, OneOrMany, Text
from nia.contracts.sentiment import BUILT_IN, Labels
from nia.contracts.stream import Name
from nia.contracts.topics import Method

FACTORS = {
    "capm": ("mkt_rf",),
    "ff3": ("mkt_rf", "smb", "hml"),
    "carhart": ("mkt_rf", "smb", "hml", "mom"),
    "ff5": ("mkt_rf", "smb5", "hml", "rmw", "cma"),
}
"""The models that need Kenneth French's files. His five-factor file has its own size factor."""
ModelName = Literal[
    "market",
    "scholes_williams",
    "garch",
    "market_adjusted",
    "mean",
    "capm",
    "ff3",
    "carhart",
    "ff5",
]
MODEL_NAMES = {
    "market": "Market model",
    "scholes_williams": "Scholes-Williams",
    "garch": "Market model, GARCH",
    "market_adjusted": "Market-adjusted",
    "mean": "Constant mean",
    "capm": "CAPM",
    "ff3": "Fama-French 3",
    "carhart": "Carhart",
    "ff5": "Fama-French 5",
}


def _joined(value: object) -> object:
    return re.sub(r"[ -]", "_", value) if isinstance(value, str) else value


def _exclusions(value: object) -> object:
    given = value if isinstance(value, list | tuple) else [value]
    if len(given) == 1 and isinstance(given[0], str) and re.search(r"\.[A-Za-z]\w*$", given[0]):
        return given[0]  # a file's name
    return [{"date": one} if isinstance(one, date | str) else one for one in given]


def _by_type(kind: type) -> Discriminator:
    """Choose a union's side by the value's type, so that an error speaks of that side alone."""
    return Discriminator(lambda value: "is" if isinstance(value, kind) else "is not")


def _windows(value: object) -> object:
    return [value] if isinstance(value, list) and value and isinstance(value[0], int) else value


def _ordered(window: tuple[int, int]) -> tuple[int, int]:
    if window[0] > window[1]:
        raise ValueError(f"{list(window)} ends before it starts")
    return window


Code = Annotated[Text, AfterValidator(str.upper)]
Day = Annotated[int, Field(ge=-2500, le=2500)]
Window = Annotated[tuple[Day, Day], AfterValidator(_ordered)]
Windows = Annotated[
    tuple[Window, ...], BeforeValidator(_windows), Field(min_length=1, max_length=100)
]
Loss = Annotated[float, Field(ge=-1, le=1)]


class News(Contract):
    files: Annotated[tuple[Text, ...], OneOrMany, NotEmpty] | None = None
    collection: Name | None = None
    timezone: ZoneInfo | None = None
    first: date | None = Field(default=None, alias="from")
    last: date | None = Field(default=None, alias="to")
    category: Annotated[tuple[Text, ...], OneOrMany, NotEmpty] | None = None

    @model_validator(mode="after")
    def _from_precedes_to(self) -> Self:
        if self.first and self.last and self.first > self.last:
            raise ValueError("`from` is later than `to`")
        return self


class Topics(Method):
    about: Text | None = None
    ids: Annotated[tuple[int, ...], OneOrMany, NotEmpty] | None = None
    own_model: bool = False
    """Of a collection's news: fit a model for this study, and leave the collection's aside."""

    @model_validator(mode="after")
    def _one_selection(self) -> Self:
        if self.about and self.ids:
            raise ValueError("give `about` or `ids`, not both")
        return self


class Entities(Contract):
    companies: Text | None = None
    tickers: Annotated[tuple[Code, ...], OneOrMany, NotEmpty] | None = None
    sector: Text | None = None
    match: Annotated[Literal["mentioned", "all"], AnyCase] = "mentioned"
    min_relevance: int = Field(default=50, ge=0, le=100)
    min_novelty: int = Field(default=50, ge=0, le=100)
    """A story under it is a follow-up."""

    @model_validator(mode="after")
    def _all_needs_a_list(self) -> Self:
        if self.match == "all" and not (self.tickers or self.sector or self.companies):
            raise ValueError('match = "all" needs `tickers`, `sector` or `companies`')
        return self


class Sentiment(Contract):
    model: Text = BUILT_IN
    labels: Labels = ()
    keep: Annotated[Literal["negative", "neutral", "positive"] | None, AnyCase] = None
    threshold: Annotated[Literal["mean"] | Annotated[float, Field(ge=-1, le=1)] | None, AnyCase] = (
        None
    )

    @model_validator(mode="after")
    def _threshold_needs_a_side(self) -> Self:
        if self.threshold is not None and self.keep not in ("negative", "positive"):
            raise ValueError('`threshold` needs keep = "negative" or "positive"')
        return self


class Events(Contract):
    file: Text
    timezone: ZoneInfo | None = None


class Market(Contract):
    prices: Annotated[tuple[Text, ...], OneOrMany, NotEmpty] = ("yahoo",)
    benchmark: Annotated[
        Annotated[dict[Code, Code], Tag("is")] | Annotated[Code | None, Tag("is not")],
        _by_type(dict),
    ] = None
    """One for the study, or one for each exchange."""
    exchange: Code | None = None
    factors: Annotated[tuple[Text, ...], OneOrMany] = ()
    real_moves: Annotated[tuple[Code, ...], OneOrMany] = ()
    """Tickers whose jumps are no splits or slips, whatever they look like."""

    @property
    def source(self) -> str:
        return ", ".join(self.prices)

    @property
    def from_yahoo(self) -> bool:
        return self.source.lower() == "yahoo"


class Exclusion(Contract):
    date: date
    ticker: Code | None = None
    """None for every company."""


class KnownEvent(Contract):
    ticker: Code
    day0: date


class Impact(Contract):
    model: Annotated[ModelName, BeforeValidator(_joined), AnyCase] = "market"
    returns: Annotated[Literal["simple", "log"], AnyCase] = "simple"
    estimation: Window = (-250, -21)
    min_gap: int = Field(default=20, ge=0)
    windows: Windows = (
        (-1, 1), (0, 0), (-5, 5), (-10, 10), (-20, 20), (-20, -11), (-10, 0), (0, 10), (11, 20),
    )  # fmt: skip
    preset: Annotated[Literal["nia-paper"] | None, AnyCase] = None
    horizons: Annotated[
        tuple[Annotated[int, Field(ge=1, le=2500)], ...], OneOrMany, Field(max_length=10)
    ] = ()
    features: Annotated[tuple[Text, ...], OneOrMany, Field(max_length=30)] | None = None
    price_moves: Annotated[Literal["apart", "keep"], AnyCase] = "apart"
    exclude_dates: Annotated[
        Annotated[Text, Tag("is")] | Annotated[tuple[Exclusion, ...], Tag("is not")],
        _by_type(str),
        BeforeValidator(_exclusions),
    ] = ()
    exclude_events: tuple[KnownEvent, ...] = ()
    """Unlike an excluded date, one of these leaves every other event's returns alone."""
    delisting_return: Annotated[
        Annotated[dict[Code, Loss], Tag("is")] | Annotated[Loss | None, Tag("is not")],
        _by_type(dict),
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("preset"):
            return {"estimation": (-100, -21), "min_gap": 0} | given
        return given

    @model_validator(mode="after")
    def _estimation_is_clean(self) -> Self:
        first, last = self.estimation
        if last - first + 1 < 20:
            raise ValueError("`estimation` must span at least 20 trading days")
        if last >= self.span[0]:
            raise ValueError(
                f"`estimation` ends on day {last}, but the windows start on day {self.span[0]}; "
                f"end it on day {self.span[0] - 1} or earlier"
            )
        if len(set(self.windows)) < len(self.windows):
            raise ValueError("`windows` lists a window twice")
        losses = self.delisting_return
        if self.returns == "log" and -1 in (
            losses.values() if isinstance(losses, dict) else [losses]
        ):
            raise ValueError('a `delisting_return` of -1 has no logarithm; use returns = "simple"')
        return self

    @property
    def factors(self) -> tuple[str, ...]:
        """The series of French's that the model needs."""
        return ("rf", *FACTORS[self.model]) if self.model in FACTORS else ()

    @property
    def needs_benchmark(self) -> bool:
        return not self.factors and self.model != "mean"

    @property
    def fewest_days(self) -> float:
        """Of the estimation window, that must have a return."""
        return (self.estimation[1] - self.estimation[0] + 1) / 2

    @property
    def span(self) -> tuple[int, int]:
        """The first and the last day of any window."""
        return min(start for start, _ in self.windows), max(end for _, end in self.windows)

    @property
    def reach(self) -> tuple[int, int]:
        """The first and the last day that the study reads."""
        return self.estimation[0], max(self.span[1], *self.horizons, 0)


class Scan(Contract):
    later_from: date | None = None
    """The first day of the period that checks what the earlier one found."""


PREDICTORS = {
    "tfidf": "TF-IDF, logistic",
    "lstm": "Word embeddings, Bi-LSTM",
    "contextual": "Contextual embeddings",
    "signals": "Topics, tone, novelty",
}
Predictor = Annotated[Literal["tfidf", "lstm", "contextual", "signals"], AnyCase]


class Predict(Contract):
    """For `nia predict`. A study ignores it."""

    models: Annotated[tuple[Predictor, ...], OneOrMany, NotEmpty] = (
        "tfidf", "lstm", "contextual", "signals",
    )  # fmt: skip
    test_from: date | None = Field(default=None, ge=date(1900, 1, 1), lt=date(2200, 1, 1))
    refit: Annotated[Literal["month", "quarter", "year", "never"], AnyCase] = "year"
    cost_bps: float = Field(default=5, ge=0, le=1000)
    """Of each purchase and each sale."""


class Live(Contract):
    """How a collection with this profile enriches its articles. A study ignores it."""

    sentiment: bool = True
    topics: bool = True
    fit_after: int = Field(default=500, ge=20)
    refit_days: float | None = Field(default=None, gt=0, le=10_000)


class Profile(Contract):
    """A study file's sections, none of them required."""

    name: Text = "Event study"
    point_in_time: Annotated[
        Annotated[StrictBool, Tag("is")] | Annotated[date, Tag("is not")], _by_type(bool)
    ] = False
    """A date is the last whose news the models learn from."""
    news: News | None = None
    topics: Topics | None = None
    entities: Entities = Field(default_factory=Entities)
    sentiment: Sentiment | None = None
    exposure: Exposure | None = None
    events: Events | None = None
    market: Market = Field(default_factory=Market)
    impact: Impact = Field(default_factory=Impact)
    scan: Scan = Field(default_factory=Scan)
    predict: Predict = Field(default_factory=Predict)
    live: Live = Field(default_factory=Live)


class Study(Profile):
    def named(self, otherwise: str) -> Self:
        return (
            self if "name" in self.model_fields_set else self.model_copy(update={"name": otherwise})
        )

    @model_validator(mode="after")
    def _one_source_of_events(self) -> Self:
        if not (self.news or self.events):
            raise ValueError("a study needs a [news] section or an [events] section")
        if self.news and bool(self.news.files) == bool(self.news.collection):
            raise ValueError("[news] needs one of `files` and `collection`")
        if self.events and (
            self.news or self.topics or self.sentiment or self.entities != Entities()
        ):
            raise ValueError(
                "[events] takes the place of [news], [topics], [entities] and [sentiment]; "
                "remove it or them"
            )
        if (exposure := self.exposure) and exposure.dictionary:
            if self.events:
                raise ValueError("[events] have no text: give [exposure] a `panel`")
            if self.point_in_time and exposure.measure == "flynn-sastry":
                raise ValueError(
                    "flynn-sastry weighs terms by later news too: choose another measure"
                )
        if self.impact.factors and not self.market.factors:
            raise ValueError(
                f"[impact] model {self.impact.model} needs [market] factors: the daily files of "
                "Kenneth French's data library, as downloaded"
            )
        return self
