"""Ids that last: a new model's topics take the ids of the old ones that they continue."""

from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from nia.contracts.errors import InputError
from nia.contracts.topics import Edit
from nia.workers.text.terms import Counts
from nia.workers.topics.model import TopicModel
from nia.workers.topics.vectors import Labels

Curated = tuple[TopicModel, pd.DataFrame]
LEAST_OVERLAP = 0.2
"""Of two topics' articles, the share that both have. Lower lets an id pass to another subject."""


def continued(
    new: Curated, old: Curated | None, counts: Counts, next_id: int, named: list[int]
) -> Curated:
    """A topic keeps its label if a user has `named` it, or if that label still fits its words."""
    model, table = new
    ids = np.full(len(model.ids), -1)
    if old:
        ours, theirs = (m.parts(m.space.vectors(counts)) + 1 for m in (model, old[0]))
        both = np.zeros((len(model.ids) + 1, len(old[0].ids) + 1))
        np.add.at(both, (ours, theirs), 1)
        overlap = (both / (both.sum(1)[:, None] + both.sum(0) - both).clip(1))[1:, 1:]
        overlap[overlap < LEAST_OVERLAP] = 0
        rows, columns = linear_sum_assignment(overlap, maximize=True)
        ids[rows] = np.where(overlap[rows, columns] > 0, old[0].ids[columns], -1)
        # A merger is broader than any one topic, so it also takes those that lie mostly within it.
        merged, parts = np.unique(old[0].ids, return_counts=True)
        for topic in merged[parts > 1]:
            within = both[1:, 1:][:, old[0].ids == topic].sum(1)
            ids[(ids < 0) & (2 * within > both[1:].sum(1))] = topic
    ids[ids < 0] = next_id + np.arange(np.count_nonzero(ids < 0))
    model, table = _renumbered(new, ids)
    labels = dict(zip(old[1]["topic"], old[1]["label"], strict=True)) if old else {}
    table["label"] = [
        labels[topic]
        if topic in labels and (topic in named or _fits(labels[topic], label, words))
        else label
        for topic, label, words in table[["topic", "label", "words"]].to_numpy()
    ]
    return model, table


def _fits(old: str, new: str, words: str) -> bool:
    """A new label has every article of the topic announced again, so it must be worth that."""
    return set(old.lower().split(", ")) <= set(f"{new.lower()}, {words}".split(", "))


def edited(curated: Curated, edit: Edit) -> Curated:
    model, table = curated
    if unknown := {*edit.merge, *(edit.rename or ())[:1]} - set(model.ids.tolist()):
        raise InputError(f"There is no topic {min(map(str, unknown))}. See `nia topics list`.")
    if edit.rename:
        topic, label = edit.rename
        return model, table.assign(label=table["label"].mask(table["topic"] == topic, label))
    into = edit.merge[0]
    first = table.sort_values("topic", key=lambda topics: topics != into, kind="stable")
    return _renumbered((model, first), np.where(np.isin(model.ids, edit.merge), into, model.ids))


def _renumbered(curated: Curated, ids: Labels) -> Curated:
    """Topics that come to share an id take the label of the table's first, and words from each."""
    model, table = curated
    topics = table["topic"].map(dict(zip([-1, *model.ids], [-1, *ids], strict=True)))
    joined = table.groupby(topics).agg({"label": "first", "size": "sum", "words": _in_turn})
    return replace(model, ids=ids), joined.reset_index()


def _in_turn(lists: pd.Series[str]) -> str:
    words = chain.from_iterable(zip_longest(*lists.str.split(", ")))
    return ", ".join(list(dict.fromkeys(filter(None, words)))[:10])
