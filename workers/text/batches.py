"""Texts' tokens, as the rectangles that a model takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Tokens = Sequence[Sequence[int]]


def batches(
    tokens: Tokens, step: int, budget: int
) -> Iterator[tuple[list[int], NDArray[np.int64], NDArray[np.int64]]]:
    """Rows, ids and mask, of at most `budget` tokens.

    Padding changes the rounding, so a text is padded by its own length and not by its batch's.
    """
    by_width = defaultdict(list)
    for row, text in enumerate(tokens):
        by_width[-(-len(text) // step) * step].append(row)
    for width, alike in sorted(by_width.items(), reverse=True):
        size = max(budget // width, 1)
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            ids, mask = np.zeros((2, len(rows), width), np.int64)
            for at, row in enumerate(rows):
                ids[at, : len(tokens[row])] = tokens[row]
                mask[at, : len(tokens[row])] = 1
            yield rows, ids, mask
