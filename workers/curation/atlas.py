"""A topic model's tables, pictures and page."""

from typing import Any

import numpy as np
import pandas as pd

from nia.infra.store import records
from nia.infra.views.figures import topic_map
from nia.workers.curation import pictures
from nia.workers.curation.communities import lay_out
from nia.workers.curation.survey import Survey, suggestions
from nia.workers.topics.vectors import strongest

CLOUD, PANELS = 30, 12


def atlas(
    survey: Survey, table: pd.DataFrame, mentions: pd.DataFrame, words: list[str]
) -> tuple[dict[str, pd.DataFrame], dict[str, str], list[dict[str, Any]]]:
    """The tables, the figures, and what the page says of each topic. `words` spell the columns."""
    assigned, layout = (
        pd.concat(survey.articles).set_index("revision")["topic"],
        lay_out(survey.words),
    )
    topics = table.set_index("topic").loc[survey.topics]
    topics["size"] = assigned.value_counts().reindex(topics.index, fill_value=0)
    topics = topics.assign(community=layout.communities).join(suggestions(assigned, mentions))
    topics = topics.fillna({"companies": "", "sector": ""}).reset_index(names="topic")
    by_size = topics.sort_values("size", ascending=False, kind="stable")
    attention, typical = survey.attention(), survey.typical()
    dots = pictures.placed(topics, layout)
    figures = {
        "map": topic_map(records(dots)),
        "attention": pictures.attention_chart(
            attention, by_size.head(PANELS).set_index("topic")["label"]
        ),
    }
    if len(layout.tree):
        figures["dendrogram"] = pictures.dendrogram(topics, layout)
    best, entries = strongest(survey.words, CLOUD), []
    for at, row in zip(by_size.index, records(dots.loc[by_size.index]), strict=True):
        own = slice(*best.indptr[at : at + 2])
        weights = (best.data[own] / np.max(best.data[own], initial=1e-12)).tolist()
        row["weighted"] = [(words[c], w) for c, w in zip(best.indices[own], weights, strict=True)]
        over_time = attention[attention["topic"] == row["topic"]]
        row["attention"] = dict(
            zip(over_time["period"].astype("str"), over_time["attention"].round(6), strict=True)
        )
        entries.append(row | {"typical": records(typical[typical["topic"] == row["topic"]])})
    tables = {"topics": by_size, "attention": attention, "typical": typical.drop(columns="fit")}
    if survey.proportions:
        tables["proportions"] = pd.concat(survey.proportions)
    return tables, figures, entries
