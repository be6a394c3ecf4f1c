"""Topic models in the store. A model's key names its arrays, its table and its method."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import pandas as pd
import sqlalchemy as sa

from nia.infra import funnel
from nia.infra.schema import articles
from nia.infra.store import Run, Store
from nia.workers.text.sentences import story
from nia.workers.text.terms import Counts
from nia.workers.topics import coherence
from nia.workers.topics.model import TopicModel


def product(
    store: Store, model: TopicModel, table: pd.DataFrame, **facts: object
) -> dict[str, Any]:
    arrays, frame = store.artefacts.put_arrays(model.to_arrays()), store.artefacts.put_frame(table)
    return facts | {"model": arrays, "table": frame, "ids": sorted(set(model.ids.tolist()))}


@lru_cache(maxsize=8)
def model_of(store: Store, key: str) -> TopicModel:
    return TopicModel.from_arrays(store.artefacts.get_arrays(store.product(key)["model"]))


def table_of(store: Store, key: str) -> pd.DataFrame:
    return store.artefacts.get_frame(store.product(key)["table"])


def learning_revisions(run: Run, store: Store) -> list[int]:
    inside = sa.select(articles.c.revision).where(articles.c.revision.in_(funnel.learnt_from(run)))
    return store.values(inside.order_by(*funnel.IN_ORDER))


def learning_counts(run: Run, store: Store) -> tuple[pd.DataFrame, Counts]:
    """`revision, headline` of the articles that models learn from, and their terms."""
    stored = store.product(run.pins["terms"])
    counts = Counts.from_arrays(store.artefacts.get_arrays(stored["counts"]))
    return store.artefacts.get_frame(stored["rows"]), counts


def scored(run: Run, store: Store, keys: Sequence[str]) -> list[dict[str, float]]:
    """Each model's coherence and outliers, on the same articles."""
    batches = funnel.texts(store, learning_revisions(run, store))
    texts = coherence.in_order([f"{a.title}\n{story(a.body)}" for batch in batches for a in batch])
    return [
        {"topics": len(table) - 1, "outliers": table["size"][0] / table["size"].sum()}
        | coherence.scores(table["words"][1:].str.split(", ").tolist(), texts)
        for table in (table_of(store, key) for key in keys)
    ]
