"""What the HTTP API takes and gives, besides articles and a study's sections."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nia.contracts.base import Contract
from nia.contracts.exposure import Building, Measuring
from nia.contracts.fields import NotEmpty, OneOrMany, Text
from nia.contracts.requests import FileKind
from nia.contracts.results import Finding, FunnelStep, Preview, Summary
from nia.contracts.sentiment import BUILT_IN, Labels
from nia.contracts.stream import MAX_REQUEST_ARTICLES, Content, Label
from nia.contracts.study import Code, Profile
from nia.contracts.topics import Method

Names = Annotated[tuple[Text, ...], OneOrMany, Field(max_length=1000)]
JobKind = Literal[
    "study", "scan", "funnel", "import", "preview", "fit", "edit", "explore", "compare", "prices",
    "score", "train", "trial", "exposure", "classification", "dictionary", "prediction",
]  # fmt: skip
JobState = Literal["running", "done", "refused", "failed", "cancelled"]


class Page[T](Contract):
    items: list[T]
    next: int | None = Field(description="The `offset` of the next page. Null on the last.")


class Paging(Contract):
    offset: int = 0
    limit: int = 50

    def of[T](self, rows: Callable[[int, int], Sequence[T]]) -> Page[T]:
        """`rows` takes where to start and stop. One row more shows whether a page follows."""
        end = self.offset + self.limit
        found = list(rows(self.offset, end + 1))
        return Page(items=found[: self.limit], next=end if len(found) > self.limit else None)


class Stage(Contract):
    stage: str
    closed: int = Field(description="Of its tasks so far. A later stage has none yet.")
    total: int
    seconds: float


class Job(Contract):
    """A piece of long work."""

    id: int
    kind: JobKind
    name: str
    collection: str | None
    state: JobState = Field(description="`refused`: the input is at fault.")
    created: datetime
    error: str | None
    outcome: str | None = Field(description="Once it is done, in a line.")


class JobDetail(Job):
    stages: list[Stage]
    steps_left: int
    files: list[str] = Field(description="Once it is done: what `files` and `tables` can give.")


class File(Contract):
    """An upload. Studies and imports call it by its name."""

    name: str
    kind: FileKind
    size: int
    sha256: str
    timezone: str | None = Field(description="With none, its preview takes New York's.")
    created: datetime
    job: Job | None = Field(description="That which reads it for the preview.")


class FileDetail(File):
    preview: Preview | None


class Collection(Contract):
    name: str
    articles: int
    behind: int = Field(description="Articles still to be enriched by its present settings.")
    first: datetime | None
    last: datetime | None
    topics: int | None = Field(description="Null until it has a topic model.")
    fit: Job | None = Field(description="Its latest fit of topics.")
    profile: Profile


class Import(Contract):
    files: Names = Field(default=(), description="Uploads, by name or pattern.")
    profile: Profile | None = Field(default=None, description="Default: the one that it has.")
    companies: Text | None = Field(default=None, description="Changes only its company list.")

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.files or self.profile or self.companies):
            raise ValueError("give `files`, a `profile`, or both")
        return self


class Company(Contract):
    ticker: str
    articles: int = Field(description="That are about it.")


class Mark(Contract):
    """Spans are offsets, in code points, into the title, a newline and the body."""

    ticker: str
    relevance: int
    why: str
    names: list[tuple[int, int]] = Field(description="Where the company is named.")
    sentiment: float | None
    label: Label | None
    sentences: list[tuple[int, int]] = Field(description="What its tone was read from.")


class Marked(Contract):
    """An article, with the evidence for each of its companies."""

    id: str
    published: datetime | date
    title: str
    body: str
    url: str | None
    source: str | None
    marks: list[Mark]


class Topic(Contract):
    topic: int
    label: str
    size: int
    words: str


class TopicDetail(Topic):
    """What follows `words` is from the latest topic report that has this topic."""

    companies: list[str] = []
    sector: str | None = None
    typical: list[str] = Field(default=[], description="Articles' ids.")
    weighted: dict[str, float] = {}
    attention: dict[date, float] = {}


class Relabel(Contract):
    label: Text


class Merger(Contract):
    topics: Annotated[tuple[int, ...], Field(min_length=2, max_length=1000)] = Field(
        description="The first keeps its id and its label."
    )


class Fit(Method):
    until: date | None = Field(default=None, description="Freeze the model at this date.")


class TopicComparison(Contract):
    methods: Annotated[tuple[Text, ...], OneOrMany, Field(max_length=10)] = ()
    view: Literal["stories", "kinds"] = "stories"
    paper: bool = Field(default=False, description="The NIA paper's grid.")


class ToScore(Contract):
    text: Content
    target: Text | None = Field(default=None, description="A company, as the text names it.")


class Scoring(Contract):
    texts: Annotated[tuple[ToScore, ...], Field(max_length=MAX_REQUEST_ARTICLES)] = ()
    file: Text | None = Field(default=None, description="An upload, in place of `texts`.")
    model: Text = BUILT_IN
    labels: Labels = ()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.texts) == bool(self.file):
            raise ValueError("give one of `texts` and `file`")
        return self


class Prices(Contract):
    tickers: Annotated[tuple[Code, ...], OneOrMany, NotEmpty, Field(max_length=1000)]
    first: date = Field(alias="from")
    last: date = Field(alias="to")
    files: Names = Field(default=(), description="Uploads. Default: Yahoo.")

    @model_validator(mode="after")
    def _from_precedes_to(self) -> Self:
        if self.first > self.last:
            raise ValueError("`from` is later than `to`")
        return self


class StudyResult(Contract):
    job: JobDetail
    summary: Summary | None = Field(description="Once it is done: what `results.json` holds.")


class Funnel(Contract):
    job: JobDetail
    steps: list[FunnelStep] = Field(description="Without price files, they end before the events.")


class Event(Contract):
    number: int
    ticker: str
    published: str
    day0: date | None
    status: Literal["used", "dropped", "pending"]
    reason: str
    car: float | None = Field(description="Over the window that was asked for.")
    article_id: str | None = None
    title: str | None = None
    sentiment: float | None = None


class EventDetail(Event):
    abnormal_returns: dict[int, float] = Field(description="By day, from day 0.")
    articles: list[Marked]


class ScanRow(Contract):
    topic: int
    tone: Label


class Documents(Measuring):
    dictionary: Text = Field(description="A built-in one, or an upload.")
    documents: Annotated[Names, NotEmpty] = Field(description="With `ticker, published, body`.")
    companies: Text | None = Field(default=None, description="A company list, for the sectors.")


class Classification(Contract):
    dictionary: Text
    documents: Annotated[Names, NotEmpty]


class ExposureResult(Contract):
    job: JobDetail
    summary: Finding | None = Field(description="Once it is done.")


class DictionaryText(Contract):
    text: str = Field(description="A term a line, perhaps under `[theme]` headings.")


class Build(Building):
    texts: Names = ()
    less: Names = ()
    seeds: Text | None = None
    corpus: Names = ()
    collection: Text | None = None
