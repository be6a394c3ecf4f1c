"""What each topic is called."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nia.workers.text.terms import Counts, Matrix, stem
from nia.workers.topics.vectors import scale_columns, strongest, sum_by_group


def describe(counts: Counts, topics: NDArray[np.int64], count: int) -> pd.DataFrame:
    """`topic, label, size, words`, with a first row for the articles that have no topic."""
    in_titles = sum_by_group(topics, counts.title, count)
    in_all = Matrix(in_titles + sum_by_group(topics, counts.body, count))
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
        rows.append(
            (topic, label, sizes[topic + 1], ", ".join(counts.terms[t] for t in words[topic]))
        )
    return pd.DataFrame(rows, columns=["topic", "label", "size", "words"])


def _top(scores: Matrix) -> list[list[int]]:
    best = strongest(scores, 10)
    return [row.tolist() for row in np.split(best.indices, best.indptr[1:-1])]


def _label(counts: Counts, ranked: list[int]) -> str:
    """Four distinct words of its headlines, spelt as the articles spell them."""
    chosen: dict[str, str] = {}
    for term in ranked:
        chosen.setdefault(stem(counts.terms[term]), counts.spellings[term])
    label = ", ".join(list(chosen.values())[:4])
    return label[:1].upper() + label[1:] if label[:2].islower() else label
