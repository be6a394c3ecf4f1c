"""What a producer asks for. Files are already in the artefact store."""

from datetime import date
from functools import lru_cache
from typing import Literal, Self

from pydantic import Field, model_validator

from nia.contracts.base import Contract
from nia.contracts.exposure import Building, Exposure, check_building
from nia.contracts.sentiment import BUILT_IN, Labels, Reading, Recipe
from nia.contracts.study import Study
from nia.contracts.topics import Edit, Method

MAX_FILE_BYTES = 2 << 30
"""A file is read in memory, so a larger archive comes as several files."""

FileKind = Literal[
    "news", "prices", "companies", "events", "factors", "documents", "dictionary", "other"
]


class Upload(Contract):
    name: str
    """As the user wrote it: for messages, and for the format that its ending names."""
    key: str
    """In the artefact store: the SHA-256 of its content."""
    timezone: str | None = None
    """Of its times that carry none, if it was uploaded with one."""


class Scorer(Contract):
    """A sentiment model that is ready to use."""

    name: str = BUILT_IN
    kind: Literal["built-in", "lexicon", "classical", "transformer"] = "built-in"
    files: tuple[Upload, ...] = ()
    """Of its folder, or its word list. A transformer with none is on the Hugging Face hub."""
    labels: Labels = ()

    @property
    def is_neural(self) -> bool:
        return self.kind in ("built-in", "transformer")


class Snapshot(Contract):
    """A collection as it stood when a study was asked for."""

    through: int
    """Its last entry."""
    model: str | None
    """Its topic model, if that is the one to use."""


class Theme(Contract):
    """`[exposure]`, with the files that it names."""

    settings: Exposure
    dictionary: Upload | None = None
    panel: Upload | None = None
    tone_words: Upload | None = None
    compare: Upload | None = None

    @property
    def uploads(self) -> list[Upload]:
        return list(filter(None, (self.dictionary, self.panel, self.tone_words, self.compare)))


class StudyRequest(Contract):
    study: Study
    news: tuple[Upload, ...] = ()
    companies: Upload | None = None
    events: Upload | None = None
    prices: tuple[Upload, ...] = ()
    factors: tuple[Upload, ...] = ()
    exclusions: Upload | None = None
    scorer: Scorer = Scorer()
    theme: Theme | None = None
    snapshot: Snapshot | None = None
    purpose: Literal[
        "study", "scan", "funnel", "exposure", "prediction", "fit", "compare", "explore", "edit"
    ] = "study"
    """A funnel stops at the counts. The last four are of a collection's topics."""
    compared: tuple[Method, ...] = ()
    edit: Edit | None = None
    ongoing: bool = False
    """More prices are to come, so an event whose window they do not reach yet is pending."""

    @property
    def scan(self) -> bool:
        return self.purpose == "scan"

    @property
    def methods(self) -> list[Method]:
        """The topic models to fit. None, if the collection's own is used."""
        if not self.study.topics or (self.snapshot and self.snapshot.model):
            return []
        return list(self.compared) or self.study.topics.candidates

    @property
    def uploads(self) -> list[Upload]:
        single = (
            self.companies,
            self.events,
            self.exclusions,
            *(self.theme.uploads if self.theme else ()),
        )
        return list(
            filter(None, (*self.news, *single, *self.prices, *self.factors, *self.scorer.files))
        )


parsed_request = lru_cache(64)(StudyRequest.model_validate_json)
"""Every job of a run, and every push to a collection, reads the same text."""


class ImportRequest(StudyRequest):
    """Add `news` to the study's collection. The rest becomes that collection's profile."""


class ScoreRequest(Contract):
    texts: Upload
    out: str
    """The output file's name, whose ending chooses its format."""
    scorer: Scorer = Scorer()


class TrainRequest(Contract):
    labelled: tuple[Upload, ...]
    reading: Reading
    recipe: Recipe


class CompareRequest(Contract):
    labelled: tuple[Upload, ...]
    reading: Reading
    models: tuple[Recipe | Scorer, ...]
    tests: tuple[Upload, ...] = ()
    """To test on, in place of folds."""
    folds: int = Field(default=5, ge=2, le=20)
    once: bool = False
    """Test on the first fold alone."""


class PreviewRequest(Contract):
    file: Upload
    kind: FileKind


class PricesRequest(Contract):
    tickers: tuple[str, ...]
    first: date
    last: date
    files: tuple[Upload, ...]
    """With none, Yahoo."""


class ExposureRequest(Contract):
    """Of documents that come with their ticker, such as call transcripts."""

    documents: tuple[Upload, ...]
    theme: Theme
    companies: Upload | None = None
    """For their sectors."""
    out: str = "exposure.csv"
    """The output file's name, whose ending chooses its format."""
    classify: bool = False
    """Give each document a theme, in place of each firm an exposure."""


class DictionaryRequest(Building):
    texts: tuple[Upload, ...] = ()
    less: tuple[Upload, ...] = ()
    seeds: Upload | None = None
    corpus: tuple[Upload, ...] = ()
    collection: str | None = None
    """In place of a `corpus`, through the entry `through`."""
    through: int = 0

    @model_validator(mode="after")
    def _has_its_inputs(self) -> Self:
        if self.corpus and self.collection:
            raise ValueError("give a corpus or a collection, not both")
        has_corpus = bool(self.corpus or self.collection)
        check_building(self.way, len(self.texts), len(self.less), has_corpus, bool(self.seeds))
        return self


Request = (
    StudyRequest
    | ScoreRequest
    | TrainRequest
    | CompareRequest
    | PreviewRequest
    | PricesRequest
    | ExposureRequest
    | DictionaryRequest
)


def described(request: Request) -> dict[str, str]:
    """What a list of runs shows, and is searched by."""
    news = request.study.news if isinstance(request, StudyRequest) else None
    collection = (news and news.collection) or ""
    match request:
        case ImportRequest():
            kind, name = "import", ", ".join(file.name for file in request.news)
        case StudyRequest():
            is_study = request.purpose in ("study", "scan", "funnel", "exposure", "prediction")
            kind, name = request.purpose, request.study.name if is_study else collection
        case ScoreRequest():
            kind, name = "score", request.texts.name
        case TrainRequest():
            kind, name = "train", str(request.recipe)
        case CompareRequest():
            kind, name = "trial", ", ".join(file.name for file in request.labelled)
        case PreviewRequest():
            kind, name = "preview", request.file.name
        case ExposureRequest():
            kind = "classification" if request.classify else "exposure"
            name = f"{request.theme.settings.dictionary} in {request.documents[0].name}"
        case DictionaryRequest():
            kind, name = "dictionary", (request.seeds or request.texts[0]).name
        case PricesRequest():
            kind, name = "prices", ", ".join(request.tickers)
    return {"kind": kind, "name": name[:1000], "collection": collection}
