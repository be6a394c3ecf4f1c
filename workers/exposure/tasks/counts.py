import pandas as pd
from xxhash import xxh3_64_intdigest

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import (
    CheckTheme,
    CountInArticles,
    CountInDocuments,
    PlanCounts,
    ReadDocuments,
    SplitDocuments,
)
from nia.contracts.requests import ExposureRequest, Theme
from nia.infra import funnel
from nia.infra.ledger import Outcome
from nia.infra.schema import mentions
from nia.infra.store import Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.entities import companies
from nia.workers.exposure import documents, stored
from nia.workers.exposure.scoring import scorer_for
from nia.workers.text.sentences import story
from nia.workers.text.words import batched

VERSION = 3
ARTICLES_A_BATCH, CHARACTERS_A_PART = 3000, 16_000_000


@handles(CheckTheme)
def check_theme(job: CheckTheme, store: Store) -> Outcome:
    theme = stored.theme_of(store.run(job.run))
    if theme.dictionary:
        scorer_for(theme, store.artefacts)
    for file in filter(None, (theme.panel, theme.compare)):
        content = store.artefacts.get(file.key)
        documents.read_panel(
            file.name, content, theme.settings.column, of_firms=file is theme.panel
        )
    return Outcome()


@handles(SplitDocuments)
def split_documents(job: SplitDocuments, store: Store) -> Outcome:
    request, pins = ExposureRequest.model_validate_json(store.run(job.run).text), {}
    if file := request.companies:
        table = read_table(file.name, store.artefacts.get(file.key), companies.LAYOUT)
        sectors = {company.ticker: company.sector for company in companies.read_companies(table)}
        pins["sectors"] = store.artefacts.put_frame(pd.DataFrame({"sector": sectors}))
    jobs = [ReadDocuments(run=job.run, position=at) for at in range(len(request.documents))]
    return Outcome(pins=pins, jobs=jobs)


@handles(ReadDocuments)
def read_documents(job: ReadDocuments, store: Store) -> Outcome:
    request = ExposureRequest.model_validate_json(store.run(job.run).text)
    file, put = request.documents[job.position], store.artefacts.put_frame
    layout = documents.TEXTS if request.classify else documents.LAYOUT
    table = read_table(file.name, store.artefacts.get(file.key), layout)
    if request.classify:
        table.refuse_problems()
        found = pd.DataFrame({name: table.text(name) for name in layout.columns})
    else:
        found = documents.read_documents(table)
    if found.empty:
        raise InputError(f"{file.name} has no rows.")
    found = found.assign(file=file.name, row=found.index).set_axis(
        found.index + (job.position << 32)
    )
    texts = found[["title", "body"]]
    found["wording"] = [
        xxh3_64_intdigest((title + body).encode()) >> 1 for title, body in texts.to_numpy()
    ]
    parts = batched(
        (texts["title"].str.len() + texts["body"].str.len()).tolist(), CHARACTERS_A_PART
    )
    pins = {
        f"documents.{job.position}": put(
            found.drop(columns=texts.columns).reset_index(names="document")
        ),
        f"set_aside.{job.position}": put(table.set_aside()),
    }
    jobs = [CountInDocuments(run=job.run, part=put(texts.iloc[part])) for part in parts]
    return Outcome(pins=pins, jobs=jobs)


@handles(CountInDocuments)
def count_in_documents(job: CountInDocuments, store: Store) -> Outcome:
    theme = stored.theme_of(store.run(job.run))
    key = _key(theme, job.part)
    parts = store.product(key) or _counted(store, theme, store.artefacts.get_frame(job.part))
    return Outcome(products={key: parts}, pins={f"tallies.{key}": parts})


@handles(PlanCounts)
def plan_counts(job: PlanCounts, store: Store) -> Outcome:
    told = stored.told_of(store.run(job.run)).with_only_columns(mentions.c.revision)
    revisions = sorted(set(store.values(told)))
    return Outcome(jobs=CountInArticles.covering(job.run, revisions, ARTICLES_A_BATCH))


@handles(CountInArticles)
def count_in_articles(job: CountInArticles, store: Store) -> Outcome:
    theme = stored.theme_of(store.run(job.run))
    if not (parts := store.product(key := _key(theme, job.revisions))):
        rows = [
            (a.title, story(a.body)) for batch in funnel.texts(store, job.revisions) for a in batch
        ]
        parts = _counted(store, theme, pd.DataFrame(rows, list(job.revisions), ["title", "body"]))
    return Outcome(products={key: parts}, pins={f"tallies.{key}": parts})


def _key(theme: Theme, texts: object) -> str:
    return fingerprint(
        "tally", VERSION, theme.dictionary, theme.tone_words, theme.settings.measure, texts
    )


def _counted(store: Store, theme: Theme, texts: pd.DataFrame) -> list[str]:
    """The keys of a tally's frames. Its documents are indexed as `texts` are."""
    pairs = list(zip(texts["title"].tolist(), texts["body"].tolist(), strict=True))
    documents, *rest = scorer_for(theme, store.artefacts).counter(pairs, seed=texts.index[0])
    return list(map(store.artefacts.put_frame, (documents.set_axis(texts.index), *rest)))
