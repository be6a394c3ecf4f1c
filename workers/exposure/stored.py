"""A run's theme, its tallies, and whose documents they are."""

import json
from collections.abc import Iterator

import pandas as pd

from nia.contracts.requests import Theme
from nia.infra import funnel
from nia.infra.exchanges import symbol
from nia.infra.schema import articles, mentions
from nia.infra.store import Run, Store
from nia.workers.exposure.counting import Tally
from nia.workers.exposure.documents import FREQUENCIES, by_firm
from nia.workers.news.corpus import days


def theme_of(run: Run) -> Theme:
    """A study's, or that of a request about documents."""
    return Theme.model_validate(json.loads(run.text)["theme"])


def tallies(run: Run, store: Store) -> Iterator[Tally]:
    for _, keys in sorted(run.pinned("tallies").items()):
        yield Tally(*map(store.artefacts.get_frame, keys))


def told_of(run: Run) -> funnel.Query:
    """The pairs that a panel is of. To select events, a firm's exposure is that of all its news."""
    is_wide = run.request.purpose != "exposure" and run.study.entities.match != "all"
    is_wide &= theme_of(run).settings.of == "firm"
    return funnel.pairs(run, funnel.corpus(run) if is_wide else None)


def owners(run: Run, store: Store) -> pd.DataFrame:
    """A row for each `document` and `ticker`, with its `sector`, `day` and `period`."""
    if run.pinned("documents"):
        found = _filed(run, store)[0]
    else:
        query = (
            told_of(run)
            .join_from(mentions, articles)
            .with_only_columns(
                *(articles.c.revision.label("document"), mentions.c.ticker),
                *articles.c["published", "date_only", "id"],
            )
        )
        found = store.frame(query.order_by(*funnel.IN_ORDER, mentions.c.ticker))
        found = found.assign(day=days(found, run.pins["zone"]), sector="")
        found = found.drop(columns=["published", "date_only"])
    if "sectors" in run.pins:
        listed = store.artefacts.get_frame(run.pins["sectors"])["sector"].rename(symbol).to_dict()
        sectors = found["ticker"].map(lambda ticker: listed.get(symbol(ticker), ""))
        found["sector"] = found["sector"].mask(found["sector"] == "", sectors)
    return found.assign(
        period=found["day"].dt.to_period(FREQUENCIES[theme_of(run).settings.period])
    )


def set_aside(run: Run, store: Store) -> pd.DataFrame:
    repeats = [_filed(run, store)[1]] if run.pinned("documents") else []
    return pd.concat([*map(store.artefacts.get_frame, run.pinned("set_aside").values()), *repeats])


def _filed(run: Run, store: Store) -> tuple[pd.DataFrame, pd.DataFrame]:
    files = run.pinned("documents")
    return by_firm(pd.concat(store.artefacts.get_frame(files[at]) for at in sorted(files, key=int)))
