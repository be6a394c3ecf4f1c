"""Every job that a worker takes. A message names its input, and never carries text or arrays."""

from datetime import date
from typing import ClassVar, Literal, Self

from nia.contracts.base import Contract

QUEUES = ("cpu", "gpu")
MESSAGES: dict[str, type["Message"]] = {}


class Message(Contract):
    stage: ClassVar[str]
    queue: ClassVar[str]
    task: ClassVar[str]

    version: Literal[1] = 1
    run: int

    def __init_subclass__(cls, stage: str = "", queue: str = "cpu") -> None:
        super().__init_subclass__()
        if stage:
            cls.stage, cls.queue, cls.task = stage, queue, f"{stage}.{cls.__name__}"
            MESSAGES[cls.task] = cls

    def halves(self) -> list[Self]:
        """Smaller jobs that together do this one, if there are any."""
        return []


class Batch(Message):
    revisions: tuple[int, ...]

    def halves(self) -> list[Self]:
        middle = len(self.revisions) // 2
        parts = (self.revisions[:middle], self.revisions[middle:]) if middle else ()
        return [self.model_copy(update={"revisions": part}) for part in parts]

    @classmethod
    def covering(cls, run: int, revisions: list[int], size: int) -> list[Message]:
        starts = range(0, len(revisions), size)
        return [cls(run=run, revisions=tuple(revisions[at : at + size])) for at in starts]


class ReadCompanies(Message, stage="entities"):
    """Check the company list, choose the study's companies, and find their exchange."""


class ReadNews(Message, stage="news"):
    """Start a job for each news file that has not been read before."""


class ReadNewsFile(Message, stage="news"):
    """Store one file's articles, and set its bad rows aside."""

    position: int


class GatherCorpus(Message, stage="news"):
    """Apply the date and category filters, and drop repeats."""


class PlanTopics(Message, stage="topics"):
    """Count the corpus's terms, and start whichever of the next two jobs is needed."""


class FitTopics(Message, stage="topics"):
    """Fit a topic model, and assign each article."""


class MatchAbout(Message, stage="topics", queue="gpu"):
    """Score each article against the study's `about`."""


class PlanMentions(Message, stage="entities"):
    """Batch the selected articles that have not been linked."""


class LinkArticles(Batch, stage="entities"):
    """Find the companies in these articles."""


class PlanTones(Message, stage="sentiment"):
    """Batch the linked articles that have not been scored."""


class ScoreArticles(Batch, stage="sentiment", queue="gpu"):
    """Score these articles, and their tone toward each company."""


class ReadEvents(Message, stage="integration"):
    """Check an events file, and find its exchange."""


class ReadPrices(Message, stage="market"):
    """Check the price files, and store them as one table."""


class PlanFetches(Message, stage="market"):
    """Start a job for each ticker whose prices must come from Yahoo."""


class FetchPrices(Message, stage="market"):
    """Download a ticker's prices, unless they are cached."""

    ticker: str
    start: date
    end: date


class BuildEvents(Message, stage="integration"):
    """Find day 0, merge repeats, and line up the returns."""


class MeasureImpact(Message, stage="impact"):
    """Compute abnormal returns, and test each window."""


class WriteReport(Message, stage="report"):
    """Write the report and the tables."""


class SplitTexts(Message, stage="sentiment"):
    """Cut a file of texts into parts."""


class ScoreTexts(Message, stage="sentiment", queue="gpu"):
    """Score one part, named by its key in the artefact store."""

    part: str


class JoinScores(Message, stage="sentiment"):
    """Put the scored parts back into one file."""
