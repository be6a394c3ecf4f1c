"""What each topic is called."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nia.workers.text.terms import Counts, Matrix, stem
from nia.workers.topics.space import Space
from nia.workers.topics.vectors import (
    Labels,
    columns_by_row,
    scale_columns,
    strongest,
    sum_by_group,
)


def describe(
    counts: Counts, topics: Labels, count: int, space: Space, own: Sequence[Sequence[str]] = ()
) -> pd.DataFrame:
    """`topic, label, size, words`, with a first row for the articles that have no topic.

    Only the terms of `space` are used. `own` are the method's words, if it has any.
    """
    known = set(space.terms)
    is_seen = np.array([term in known for term in counts.terms], np.float32)
    in_titles, in_bodies = (
        scale_columns(sum_by_group(topics, part, count), is_seen)
        for part in (counts.title, counts.body)
    )
    in_all = Matrix(in_titles + in_bodies)
    # Class-based TF-IDF (Grootendorst, 2022).
    rarity = np.log1p(in_all.sum() / max(count, 1) / np.maximum(in_all.sum(0), 1)).astype(
        np.float32
    )
    in_both = Matrix(in_titles.multiply(in_all).sqrt())
    words, headline_words = (_top(scale_columns(part, rarity)) for part in (in_all, in_both))
    sizes = np.bincount(topics + 1, minlength=count + 1)
    rows = [(-1, "No topic", sizes[0], "")]
    for topic in range(count):
        label = _label(counts, headline_words[topic] + words[topic])
        top = own[topic] if own else [counts.terms[term] for term in words[topic]]
        rows.append((topic, label, sizes[topic + 1], ", ".join(top)))
    return pd.DataFrame(rows, columns=["topic", "label", "size", "words"])


def _top(scores: Matrix) -> list[list[int]]:
    return list(columns_by_row(strongest(scores, 10)))


def _label(counts: Counts, ranked: list[int]) -> str:
    """Four distinct words of its headlines, spelt as the articles spell them."""
    chosen: dict[str, str] = {}
    for term in ranked:
        chosen.setdefault(stem(counts.terms[term]), counts.spellings[term])
    label = ", ".join(list(chosen.values())[:4])
    return label[:1].upper() + label[1:] if label[:2].islower() else label
