"""The published measures, as settings of one sum: matches, times weights, over a length."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.workers.exposure.counting import Tally
from nia.workers.exposure.dictionary import Dictionary


class Preset(NamedTuple):
    method: str
    per: Literal["words", "bigrams"]
    sums: Mapping[str, str] = {"exposure": "count"}
    """Each column, and what it sums of a tally's hits."""
    weights: Literal["none", "dictionary", "idf"] = "none"
    by_theme: Mapping[str, str] = {}
    """Themes that the dictionary must have, and what each sums. `exposure` is then their total."""

    @property
    def reads_context(self) -> bool:
        return {*self.sums.values(), *self.by_theme.values()} != {"count"}


PRESETS = {
    "share": Preset("Matches, over words.", "words"),
    "hassan": Preset(
        "Matches within ten words of a word for risk, each by its weight, over bigrams "
        "(Hassan, Hollander, van Lent and Tahoun, 2019).",
        "bigrams",
        {"exposure": "risk_in_words"},
        "dictionary",
    ),
    "flynn-sastry": Preset(
        "Matches, each by its term's inverse document frequency in these documents, over words "
        "(Flynn and Sastry, 2020).",
        "words",
        weights="idf",
    ),
    "andreicovici": Preset(
        "Matches, over bigrams (Andreicovici, van Lent, Nikolaev and Zhang, 2020).", "bigrams"
    ),
    "sautner": Preset(
        "Matches, over bigrams. Risk counts those with a word for risk in their sentence, and "
        "sentiment its positive less its negative words "
        "(Sautner, van Lent, Vilkov and Zhang, 2023).",
        "bigrams",
        {
            "exposure": "count",
            "risk": "risk_in_sentence",
            "sentiment": "tone",
            "positive": "positive",
            "negative": "negative",
        },
    ),
    "li": Preset(
        "Acute and chronic matches within a sentence of a word for risk, and all transition "
        "matches, over bigrams (Li, Shan, Tang and Yao, 2024).",
        "bigrams",
        by_theme={
            "acute": "risk_in_neighbours",
            "chronic": "risk_in_neighbours",
            "transition": "count",
        },
    ),
}
THEMES = Preset("Each theme's matches, by their weights.", "words", weights="dictionary")
"""For classifying."""


def check(preset: Preset, dictionary: Dictionary) -> None:
    if preset.by_theme and set(dictionary.themes) != set(preset.by_theme):
        headings = ", ".join(f"[{theme}]" for theme in preset.by_theme)
        raise InputError(
            f"This measure needs each term of {dictionary.name} under one of {headings}, as in "
            "the built-in climate-risk."
        )


def columns(preset: Preset, dictionary: Dictionary) -> Iterator[tuple[str, str, str | None]]:
    """Each one's name, what it sums, and its theme. None is the whole dictionary."""
    for theme in (None, *filter(None, dictionary.themes)):
        for name, summed in preset.sums.items():
            yield (
                f"{name}_{theme}" if theme else name,
                preset.by_theme.get(theme or "", summed),
                theme,
            )


def numerators(
    preset: Preset, dictionary: Dictionary, tally: Tally, idf: np.ndarray | None = None
) -> pd.DataFrame:
    """A row for each document: each column before its division by `length`."""
    hits, found = tally.hits, {}
    if "positive" in hits:
        hits = hits.assign(tone=hits["positive"] - hits["negative"])
    document, term = hits["document"].to_numpy(), hits["term"].to_numpy()
    for name, summed, theme in columns(preset, dictionary):
        weights = dictionary.of(theme)[term]
        if preset.weights != "dictionary":
            weights = ~np.isnan(weights) * (1.0 if idf is None else idf[term])
        found[name] = np.bincount(
            document, np.nan_to_num(weights) * hits[summed], len(tally.documents)
        )
    if preset.by_theme:
        found["exposure"] = np.sum([found[f"exposure_{theme}"] for theme in preset.by_theme], 0)
    matches = np.bincount(document, hits["count"], len(tally.documents)).astype(int)
    sizes = {"documents": 1, "words": tally.documents["words"], "matches": matches}
    return pd.DataFrame(found | sizes | {"length": tally.documents[preset.per]})


def ratios(sums: pd.DataFrame) -> pd.DataFrame:
    """From `numerators`, or their sums over any group. With no words, there is no exposure."""
    sizes, length = ["documents", "words", "matches"], sums["length"].replace(0, np.nan)
    return sums.drop(columns=[*sizes, "length"]).div(length, axis=0).join(sums[sizes])
