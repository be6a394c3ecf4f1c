"""What an upstream system sends, and what it gets back."""

import re
from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from nia.contracts.base import Contract
from nia.contracts.errors import InputError

MAX_ARTICLE_CHARACTERS = 1_000_000
MAX_ID_CHARACTERS = 500
MAX_REQUEST_BYTES = 32 << 20
MAX_REQUEST_ARTICLES = 5000

Kind = Literal["live", "backfill", "correction", "retraction"]
Label = Literal["negative", "neutral", "positive"]


def collection_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name := name.strip()):
        raise InputError(
            "a collection's name is up to 64 letters and digits, with . _ or - after the first"
        )
    return name.lower()


def _written_time(value: object) -> object:
    """Pydantic would read 20110103 as seconds since 1970."""
    if not (isinstance(value, datetime) or re.match(r"\d{4}-", str(value))):
        raise ValueError("write the time in ISO 8601, with its offset: 2011-01-03T09:30:00-05:00")
    return value


def _plausible(time: datetime) -> datetime:
    if not 1800 <= time.year < 2200:
        raise ValueError("the year must be from 1800 to 2199")
    return time


Name = Annotated[str, AfterValidator(collection_name)]
Id = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True,
        min_length=1,
        max_length=MAX_ID_CHARACTERS,
        pattern=r"^[^\x00-\x1f]*$",
    ),
]
Content = Annotated[str, StringConstraints(max_length=MAX_ARTICLE_CHARACTERS)]
Detail = Annotated[str, StringConstraints(max_length=10_000)]
Ticker = Annotated[str, StringConstraints(max_length=50)]


class Article(Contract):
    """A news story. Another with its `id` and other content is a correction."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Id
    published: Annotated[AwareDatetime, BeforeValidator(_written_time), AfterValidator(_plausible)]
    title: Content | None = None
    body: Content | None = None
    url: Detail | None = None
    source: Detail | None = None
    category: Detail | None = None
    tickers: Annotated[tuple[Ticker, ...], Field(max_length=1000)] | None = None

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        texts = self.title or "", self.body or ""
        if not any(map(str.strip, texts)):
            raise ValueError("it has neither a title nor a body")
        if sum(map(len, texts)) > MAX_ARTICLE_CHARACTERS:
            raise ValueError(f"it is over {MAX_ARTICLE_CHARACTERS:,} characters long")
        return self


class Push(Contract):
    """A message on `nia:news` or `nia.intake`: an article, or the id of one to delete."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    collection: Name
    article: Article | None = None
    delete: Id | None = None

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if (self.article is None) == (self.delete is None):
            raise ValueError("give one of `article` and `delete`")
        return self


class Receipt(Contract):
    """What became of a pushed article. It is stored by the time that this is sent."""

    id: str
    status: Literal["new", "repeat", "correction", "retraction"]
    revision: int
    trace: str = Field(description="Follows this revision through the logs.")


class Receipts(Contract):
    articles: list[Receipt]


class Mention(Contract):
    ticker: str
    relevance: int
    novelty: int | None = Field(
        default=None, description="0 to 100, against the collection's earlier stories."
    )
    follows: str | None = Field(default=None, description="The id of the story that it follows up.")
    why: str | None = Field(default=None, description="The reason for the link and its relevance.")
    sentiment: float | None = Field(
        default=None, description="The tone toward this company, -1 to 1."
    )
    label: Label | None = None


class PastImpact(Contract):
    """What a standing study's last finished run found, over its primary window."""

    study: str
    tickers: list[str] = Field(description="This article's companies that the study would count.")
    finding: str
    start: int
    end: int
    n: int
    mcar: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    measured: datetime


class Enrichment(Contract):
    topic: int | None = Field(
        default=None, description="Null until there is a model; -1 is no topic."
    )
    topic_label: str | None = None
    sentiment: float | None = Field(default=None, description="The article's own tone, -1 to 1.")
    label: Label | None = None
    mentions: list[Mention] = []
    exposure: dict[str, float] = Field(default={}, description="By the profile's `[exposure]`.")
    impact: list[PastImpact] = []
    versions: dict[str, str] = {}


class _Stored(Contract):
    collection: str
    id: str
    published: datetime | date = Field(description="A bare date only where a file gave one.")
    title: str
    body: str
    url: str | None
    source: str | None
    category: str | None
    tickers: list[str]
    kind: Kind
    sequence: int | None = Field(description="Rises by one with each announcement.")
    revision: int = Field(description="1, and one more for each correction or retraction.")
    trace: str
    received_at: datetime
    enriched: bool
    enriched_at: datetime | None


class Enriched(Enrichment, _Stored):
    """An article with its results: an entry of `nia:enriched`, and a line of an export."""


class Announcements(Contract):
    articles: list[Enriched]
    next: int = Field(description="The `after` that continues from here.")


def trace(revision: int) -> str:
    return f"{revision:016x}"
