"""How exposure to a theme is measured, and how a study selects by it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nia.contracts.base import Contract
from nia.contracts.fields import AnyCase, Text

Measure = Annotated[
    Literal["share", "hassan", "flynn-sastry", "andreicovici", "sautner", "li"], AnyCase
]
Period = Annotated[Literal["month", "quarter", "year"], AnyCase]
Way = Annotated[Literal["tfidf", "shared", "difference", "discovery", "neighbours"], AnyCase]


class Measuring(Contract):
    dictionary: Text | None = Field(default=None, description="A built-in one's name, or a file.")
    measure: Measure = "share"
    period: Period = "quarter"
    tone_words: Text | None = Field(default=None, description="A word list, for `sautner`.")
    compare: Text | None = Field(default=None, description="Another measure, to correlate with.")


class Exposure(Measuring):
    """A study file's section."""

    panel: Text | None = None
    """A file of exposures, in place of a `dictionary`."""
    column: Text = "exposure"
    of: Annotated[Literal["firm", "article"], AnyCase] = "firm"
    keep: Annotated[Literal["high", "low"] | None, AnyCase] = None
    threshold: float | None = Field(default=None, allow_inf_nan=False)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.dictionary) == bool(self.panel):
            raise ValueError("give one of `dictionary` and `panel`")
        if self.panel and self.of == "article":
            raise ValueError('a `panel` is of firms; of = "article" needs a `dictionary`')
        if self.threshold is not None and not self.keep:
            raise ValueError('`threshold` needs keep = "high" or "low"')
        return self


class Building(Contract):
    way: Way
    top: int = Field(default=200, ge=1, le=1_000_000, description="Terms, for each theme or text.")
    words: int | None = Field(
        default=None, ge=1, le=2, description="In a term. Default: by the way."
    )

    @property
    def length(self) -> int | None:
        """None is both. The usual ones are their papers'."""
        return self.words or {"shared": 1, "difference": 2, "discovery": 2}.get(self.way)


def check_building(way: str, texts: int, less: int, has_corpus: bool, has_seeds: bool) -> None:
    needs = {
        "tfidf": (texts, "texts of two classes or more"),
        "shared": (texts > 1 and has_corpus, "two texts or more, and a corpus"),
        "difference": (texts and less, "texts of the theme, and others to take away"),
    }
    has, what = needs.get(way, (has_seeds and has_corpus, "seeds and a corpus"))
    if not has:
        raise ValueError(f"{way} needs {what}")
    seeded = way not in needs
    spare = {
        "texts": texts and seeded,
        "seeds": has_seeds and not seeded,
        "texts to take away": less and way != "difference",
        "corpus": has_corpus and way == "tfidf",
    }
    if unused := [name for name, is_given in spare.items() if is_given]:
        raise ValueError(f"{way} takes no {unused[0]}")
