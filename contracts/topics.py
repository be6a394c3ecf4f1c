"""How topics are found, and what is said of a collection's models."""

from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nia.contracts.base import Contract
from nia.contracts.fields import AnyCase, NotEmpty, OneOrMany, Text

COUNTS = {"lda": (20, 50, 100, 200), "nmf": (50,)}
TAKEN_BY = {
    "count": ("lda", "nmf"),
    "passes": ("lda", "nmf"),
    "engine": ("lda",),
    "min_size": ("fast", "seeded", "bertopic", "top2vec"),
    "encoder": ("bertopic", "top2vec"),
    "tokens": ("bertopic", "top2vec"),
    "diversity": ("bertopic",),
    "seeds": ("seeded",),
}


class Method(Contract):
    """All that determines a topic model, besides its articles."""

    method: Annotated[Literal["fast", "bertopic", "top2vec", "lda", "nmf", "seeded"], AnyCase] = (
        "fast"
    )
    view: Annotated[Literal["stories", "kinds"], AnyCase] = "stories"
    count: Annotated[
        tuple[Annotated[int, Field(ge=2, le=1000)], ...], OneOrMany, Field(max_length=20)
    ] = ()
    passes: int | None = Field(default=None, ge=1, le=10_000)
    engine: Annotated[Literal["tomotopy", "sklearn"], AnyCase] = "tomotopy"
    min_size: int | None = Field(default=None, ge=2)
    encoder: Text | None = None
    tokens: int | None = Field(default=None, ge=8)
    diversity: float = Field(default=0, ge=0, le=1)
    seeds: Annotated[
        dict[Text, Annotated[tuple[Text, ...], OneOrMany, NotEmpty]], Field(max_length=500)
    ] = {}

    @model_validator(mode="before")
    @classmethod
    def _seeds_imply_their_method(cls, given: object) -> object:
        if isinstance(given, dict) and not isinstance(given.get("seeds", {}), dict):
            raise ValueError('write seeds = { Recalls = ["recall", "defect"] }')
        return (
            {"method": "seeded"} | given
            if isinstance(given, dict) and given.get("seeds")
            else given
        )

    @model_validator(mode="after")
    def _each_key_applies(self) -> Self:
        for key, methods in TAKEN_BY.items():
            if (
                self.method not in methods
                and getattr(self, key) != Method.model_fields[key].default
            ):
                raise ValueError(
                    f"`{key}` is for the method {' or '.join(methods)}, not {self.method}"
                )
        if self.method == "seeded" and not self.seeds:
            raise ValueError('the method seeded needs seeds = { name = ["word", ...] }')
        return self

    @property
    def is_neural(self) -> bool:
        return self.method in ("bertopic", "top2vec")

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(sorted(set(self.count))) or COUNTS.get(self.method, ())

    @property
    def settings(self) -> Method:
        """Without what a subclass adds."""
        return Method(**{name: getattr(self, name) for name in Method.model_fields})

    @property
    def candidates(self) -> list[Method]:
        """One for each number of topics to try."""
        each = [self.settings.model_copy(update={"count": (count,)}) for count in self.counts]
        return each or [self.settings]

    def __str__(self) -> str:
        given = self.settings.model_dump(exclude_defaults=True, exclude={"method", "seeds"})
        shown = (f"{k} {'/'.join(map(str, v)) if k == 'count' else v}" for k, v in given.items())
        return ", ".join([self.method, *shown])


class Edit(Contract):
    """A change to a collection's model: one of these."""

    rename: tuple[int, Text] | None = None
    merge: tuple[int, ...] = ()
    back_to: int | None = None

    @model_validator(mode="after")
    def _one_change(self) -> Self:
        if bool(self.rename) + (len(set(self.merge)) > 1) + (self.back_to is not None) != 1:
            raise ValueError("give a new label, two topics to merge, or a version")
        return self

    def __str__(self) -> str:
        if self.merge:
            return f"merged {', '.join(map(str, self.merge[1:]))} into {self.merge[0]}"
        return (
            f"renamed {self.rename[0]}" if self.rename else f"rolled back to version {self.back_to}"
        )


class NewTopic(Contract):
    topic: int
    label: str
    words: str
    size: int


class ModelVersion(Contract):
    """An entry of `nia:topics`, and a line of a collection's history."""

    collection: str
    version: int
    created: datetime
    change: str
    model: str = Field(description="As in an enriched article's `versions`.")
    method: Method
    through: date | None = Field(description="If it is frozen: the last day that it learnt from.")
    topics: int
    new: list[NewTopic] = Field(description="Topics that no earlier version had.")
    retired: list[int] = Field(description="The last version's topics that this one lacks.")
