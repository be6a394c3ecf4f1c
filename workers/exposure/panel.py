"""From tallies to exposure by firm and period."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.workers.exposure import measures
from nia.workers.exposure.counting import PASSAGES, Tally
from nia.workers.exposure.dictionary import Dictionary


class Scored(NamedTuple):
    sums: pd.DataFrame
    """`numerators`, by each document's key."""
    terms: pd.DataFrame
    passages: pd.DataFrame


def scored(
    preset: measures.Preset, dictionary: Dictionary, tallies: Callable[[], Iterable[Tally]]
) -> Scored:
    """One tally is in memory at a time. Its `documents` are indexed by their keys."""
    names, total = np.array(dictionary.terms, object), 0
    matches, holders = np.zeros((2, len(names)), np.int64)
    for tally in tallies():
        matches += np.bincount(tally.hits["term"], tally.hits["count"], len(names)).astype(np.int64)
        holders += np.bincount(tally.hits["term"], minlength=len(names))
        total += len(tally.documents)
    idf = np.log(total / holders.clip(1)) if preset.weights == "idf" else None
    sums, passages = [], list[pd.DataFrame]()
    for documents, hits, drawn in tallies():
        tally = Tally(documents.reset_index(drop=True), hits, drawn)
        sums.append(measures.numerators(preset, dictionary, tally, idf).set_axis(documents.index))
        drawn = drawn.assign(document=documents.index[drawn["document"]], term=names[drawn["term"]])
        passages = [pd.concat([*passages, drawn]).nsmallest(PASSAGES, "draw")]
    terms = pd.DataFrame({"term": names, "matches": matches, "documents": holders})
    terms = terms.sort_values("matches", ascending=False, kind="stable")
    return Scored(pd.concat(sums), terms, passages[0])


def pooled(owners: pd.DataFrame, sums: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each group's documents, read as one. `owners` has a row for each `document` and its firm."""
    own = sums.loc[owners["document"]].set_axis(owners.index)
    return measures.ratios(own.groupby([owners[name] for name in by]).sum()).reset_index()


def classified(dictionary: Dictionary, tallies: Callable[[], Iterable[Tally]]) -> pd.DataFrame:
    """Each document's score for each theme, and the `theme` that alone is highest."""
    if len(themes := list(filter(None, dictionary.themes))) < 2:
        raise InputError(f"To classify, {dictionary.name} needs two [theme] headings or more.")
    sums = scored(measures.THEMES, dictionary, tallies).sums.sort_index()
    scores = sums[[f"exposure_{theme}" for theme in themes]].set_axis(themes, axis=1)
    is_clear = scores.eq(scores.max(axis=1), axis=0).sum(axis=1) == 1
    theme = scores.idxmax(axis=1).where(is_clear, "")
    return theme.to_frame("theme").join(scores.add_prefix("score_"))
