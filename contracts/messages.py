"""Every job that a worker takes. A message names its input, and never carries text or arrays."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, ClassVar, Literal, Self

from nia.contracts.base import Contract
from nia.contracts.stream import trace

QUEUES = ("cpu", "gpu", "cpu.live", "gpu.live")
MESSAGES: dict[str, type[Message]] = {}


class Message(Contract):
    stage: ClassVar[str]
    needs: ClassVar[str]
    task: ClassVar[str]
    silence: ClassVar[timedelta] = timedelta(0)
    """How long compiled code may hold the interpreter, so that the job cannot renew its lease."""

    version: Literal[1] = 1
    run: int

    def __init_subclass__(cls, stage: str = "", needs: str = "cpu") -> None:
        super().__init_subclass__()
        if stage:
            cls.stage, cls.needs, cls.task = stage, needs, f"{stage}.{cls.__name__}"
            MESSAGES[cls.task] = cls

    @property
    def queue(self) -> str:
        return self.needs

    def halves(self) -> list[Self]:
        """Smaller jobs that together do this one, if there are any."""
        return []


class Batch(Message):
    revisions: tuple[int, ...]
    live: bool = False
    then: tuple[str, ...] = ()
    """The tasks that these articles go on to, without waiting for other batches."""
    pins: dict[str, Any] = {}
    """The keys of their results so far. A profile outlives models, so its run holds none."""

    @property
    def queue(self) -> str:
        return f"{self.needs}.live" if self.live else self.needs

    def halves(self) -> list[Self]:
        middle = len(self.revisions) // 2
        parts = (self.revisions[:middle], self.revisions[middle:]) if middle else ()
        return [self.model_copy(update={"revisions": part}) for part in parts]

    def onward(self, pins: Mapping[str, object]) -> Message:
        moved = {"then": self.then[1:], "pins": {**self.pins, **pins}}
        return MESSAGES[self.then[0]].model_validate(dict(self) | moved)

    @classmethod
    def covering(
        cls, run: int, revisions: Sequence[int], size: int, **fields: Any
    ) -> list[Message]:
        parts = (tuple(revisions[at : at + size]) for at in range(0, len(revisions), size))
        return [cls(run=run, revisions=part, **fields) for part in parts]

    def __str__(self) -> str:
        count, first = len(self.revisions), ", ".join(map(trace, self.revisions[:3]))
        return f"run={self.run} articles={count} ({first}{', ...' * (count > 3)})"


class ReadCompanies(Message, stage="entities"):
    """Check the company list, choose the study's companies, and find their exchange."""


class ReadNews(Message, stage="news"):
    """Start a job for each news file that has not been read before."""


class ReadNewsFile(Message, stage="news"):
    """Store one file's articles, and set its bad rows aside."""

    position: int


class GatherCorpus(Message, stage="news"):
    """Apply the date and category filters, and drop repeats."""


class AddArticles(Message, stage="news"):
    """Add a page of an imported file's rows to its collection, and go on to the next page."""

    position: int = 0
    after: int = -1


class PlanEmbeddings(Message, stage="topics"):
    """Batch the articles that a neural method has no vector for."""


class EmbedArticles(Batch, stage="topics", needs="gpu"):
    """Give each of these articles a vector."""


class PlanTopics(Message, stage="topics"):
    """Count the corpus's terms, and start the fits, and the match to `about`, that are needed."""


class FitTopics(Message, stage="topics"):
    """Fit one of the request's topic models."""

    candidate: int = 0


class FitNeuralTopics(FitTopics, stage="topics", needs="gpu"):
    """The same, for a method that imports torch."""

    silence = timedelta(minutes=10)


class ChooseTopics(Message, stage="topics"):
    """Score the fitted models on the same articles, and take the most coherent."""


class MatchAbout(Message, stage="topics", needs="gpu"):
    """Score each article against the study's `about`."""


class PlanUnseen(Message, stage="topics"):
    """Batch the articles that the topic model and `about` did not learn from."""


class JudgeAbout(Batch, stage="topics", needs="gpu"):
    """Score these articles by what `about` came to mean on earlier ones."""


class SampleCollection(Message, stage="curation"):
    """Choose the articles of a collection that a topic model learns from."""


class AdoptTopics(Message, stage="curation"):
    """Give a new model's topics the ids that they continue, and make it the collection's."""


class EditTopics(Message, stage="curation"):
    """Rename or merge a collection's topics, or go back to an earlier model."""


class ExploreTopics(Message, stage="curation"):
    """Find each topic's typical articles, companies, attention and community, and draw them."""


class CompareTopics(Message, stage="curation"):
    """Write the table and the picture of a comparison of methods."""


class AssignTopics(Batch, stage="topics"):
    """Give these articles their topics, from a model that is already fitted."""


class PlanMentions(Message, stage="entities"):
    """Batch the articles that have not been linked."""


class LinkArticles(Batch, stage="entities"):
    """Find the companies in these articles."""


class FindChains(Message, stage="entities"):
    """Find how new each story is for its company, and the first story of each follow-up."""


class CheckModel(Message, stage="sentiment", needs="gpu"):
    """Load a user's sentiment model, so that a mistake in it shows at once."""


class CheckLightModel(CheckModel, stage="sentiment"):
    """The same, for a model that needs no torch."""


class PlanTones(Message, stage="sentiment"):
    """Batch the linked articles that have not been scored."""


class ScoreArticles(Batch, stage="sentiment", needs="gpu"):
    """Score these articles, and their tone toward each company."""


class ScoreArticlesLightly(ScoreArticles, stage="sentiment"):
    """The same, by a model that needs no torch."""


class MatchStudies(Batch, stage="stream", needs="gpu"):
    """Find the standing studies that would count these articles."""


class Announce(Batch, stage="stream"):
    """Number these articles' results, for `nia:enriched`."""


class CatchUp(Message, stage="stream"):
    """Enrich a page of the articles that were imported, or announced under other settings."""

    after: int = 0
    linked: bool = False
    """A first pass only queues their linking, so that novelty does not follow a file's order."""
    waits_on: str | None = None
    """It first goes to the back of that queue. So no study waits behind a whole archive there."""

    @property
    def queue(self) -> str:
        return self.waits_on or self.needs


class ReadEvents(Message, stage="integration"):
    """Check an events file, and find its exchange."""


class ReadPrices(Message, stage="market"):
    """Check the price files, and store them as one table."""


class ReadFactors(Message, stage="market"):
    """Check Kenneth French's files, and store them as one table."""


class PlanFetches(Message, stage="market"):
    """Start a job for each ticker whose prices must come from Yahoo."""


class FetchPrices(Message, stage="market"):
    """Download a ticker's prices, unless they are cached."""

    ticker: str
    start: date
    end: date


class PlanQuotes(Message, stage="market"):
    """Read the files, or start the downloads, for a request for prices alone."""


class WriteQuotes(Message, stage="market"):
    """Write the prices that were asked for."""


class BuildEvents(Message, stage="integration"):
    """Find day 0, merge repeats, and line up the returns."""


class PlanGarch(Message, stage="impact"):
    """Batch the events, since each GARCH fit is a search of its own."""


class FitGarch(Message, stage="impact"):
    """Fit these rows of the study's events."""

    start: int
    stop: int


class MeasureImpact(Message, stage="impact"):
    """Compute abnormal returns, and test each window."""


class ExplainImpact(Message, stage="impact"):
    """Find where the result comes from, and try it on other dates and models."""


class ScanImpact(Message, stage="impact"):
    """Test each topic and tone."""


class WriteReport(Message, stage="report"):
    """Write the report and the tables."""


class CountFunnel(Message, stage="report"):
    """Count what each filter leaves, and measure nothing."""


class PreviewFile(Message, stage="preview"):
    """Read an upload as a study would, and say what was made of it."""


class WriteReturns(Message, stage="report"):
    """Write the two tables that have many rows for each event."""


class WriteScan(Message, stage="report"):
    """Write a scan's ranking, picture and report."""


class SplitTexts(Message, stage="sentiment"):
    """Cut a file of texts into parts."""


class ScoreTexts(Message, stage="sentiment", needs="gpu"):
    """Score one part, named by its key in the artefact store."""

    part: str


class ScoreTextsLightly(ScoreTexts, stage="sentiment"):
    """The same, by a model that needs no torch."""


class JoinScores(Message, stage="sentiment"):
    """Put the scored parts back into one file."""


class TrainModel(Message, stage="sentiment"):
    """Train a classical model on labelled texts."""


class TrainTransformer(TrainModel, stage="sentiment", needs="gpu"):
    """Fine-tune a transformer on them."""


class PlanTrials(Message, stage="sentiment"):
    """Split labelled texts into folds, and start a job for each model and fold."""


class TryModel(Message, stage="sentiment"):
    """Score a fold by one of the request's models, trained on the other folds if need be."""

    model: int
    fold: int


class TryNeuralModel(TryModel, stage="sentiment", needs="gpu"):
    """The same, for a model that needs torch."""


class CompareModels(Message, stage="sentiment"):
    """Write the measures of each model, with their intervals."""


class CheckTheme(Message, stage="exposure"):
    """Read a dictionary and the files beside it, so that a mistake in one shows at once."""


class SplitDocuments(Message, stage="exposure"):
    """Start a job for each file of documents."""


class ReadDocuments(Message, stage="exposure"):
    """Cut one file's documents into parts."""

    position: int


class CountInDocuments(Message, stage="exposure"):
    """Find the dictionary's terms in one part, named by its key in the artefact store."""

    part: str


class PlanCounts(Message, stage="exposure"):
    """Batch the articles that are about a study's companies."""


class CountInArticles(Batch, stage="exposure"):
    """Find the dictionary's terms in these articles."""


class SelectExposed(Message, stage="exposure"):
    """Give each candidate event its exposure, and drop those that the study does not keep."""


class WritePanel(Message, stage="exposure"):
    """Write exposure by firm and period, and the report that validates it."""


class WriteThemes(Message, stage="exposure"):
    """Write each document's theme."""


class BuildDictionary(Message, stage="exposure"):
    """Find a theme's terms, in one of five ways."""


class BuildSamples(Message, stage="prediction"):
    """Gather each firm's news by day 0, with the next day's return, and start a job a model."""


class WalkForward(Message, stage="prediction"):
    """Predict each period by this model, as fitted on the days before it."""

    model: str


class WalkForwardNeurally(WalkForward, stage="prediction", needs="gpu"):
    """The same, for a model that needs torch or an encoder."""


class WritePrediction(Message, stage="prediction"):
    """Test the predictions, trade on them, and write the report."""
