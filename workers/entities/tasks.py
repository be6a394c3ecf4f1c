from functools import lru_cache
from itertools import chain
from typing import Any

import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import LinkArticles, PlanMentions, ReadCompanies
from nia.infra import funnel
from nia.infra.artefacts import Artefacts
from nia.infra.exchanges import home_market
from nia.infra.ledger import Outcome
from nia.infra.schema import linked, mentions
from nia.infra.store import Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.entities.companies import DIRECTORY, LAYOUT, chosen_tickers, read_companies
from nia.workers.entities.linker import Linker
from nia.workers.entities.relevance import relevance
from nia.workers.text.sentences import story

VERSION = 1
BATCH = 1500


@handles(ReadCompanies)
def choose_companies(job: ReadCompanies, store: Store) -> Outcome:
    run = store.run(job.run)
    entities, market, upload = run.study.entities, run.study.market, run.request.companies
    name, content = (
        (upload.name, upload.key)
        if upload
        else (DIRECTORY.name, store.artefacts.put(DIRECTORY.read_bytes()))
    )
    key = fingerprint("companies", VERSION, name, content, entities, market, run.study.news)
    if pins := store.product(key):
        return Outcome(pins=pins)
    table = read_table(name, store.artefacts.get(content), LAYOUT)
    companies = read_companies(table)
    tickers = chosen_tickers(companies, entities, market.exchange)
    pins = home_market(tickers, run.study) | {
        "companies": [name, content],
        "tickers": tickers,
        "mentions": fingerprint(
            "mentions", VERSION, companies, entities.match == "all" and tickers
        ),
        "set_aside.companies": store.artefacts.put_frame(table.set_aside()),
    }
    return Outcome(products={key: pins}, pins=pins)


@handles(PlanMentions)
def plan_mentions(job: PlanMentions, store: Store) -> Outcome:
    run = store.run(job.run)
    if run.study.topics and run.study.topics.ids:
        count = store.product(run.pins["topics"])["count"]
        if unknown := [topic for topic in run.study.topics.ids if not -1 <= topic < count]:
            raise InputError(
                f"[topics] ids: there is no topic {unknown[0]} among the {count} found. "
                "Run without `ids`, and choose from topics.csv."
            )
    done = sa.select(linked.c.revision).filter_by(key=run.pins["mentions"])
    return Outcome(
        jobs=LinkArticles.covering(job.run, store.values(funnel.on_topic(run).except_(done)), BATCH)
    )


@handles(LinkArticles)
def link_articles(job: LinkArticles, store: Store) -> Outcome:
    run = store.run(job.run)
    linker = _linker(store.artefacts, *run.pins["companies"])
    key = run.pins["mentions"]
    rows: list[dict[str, Any]] = []
    for revision, published, title, body in chain.from_iterable(funnel.texts(store, job.revisions)):
        found = linker.link(f"{title}\n{story(body)}", published.date())
        scores = relevance(title, body, found)
        if run.study.entities.match == "all":  # with no spans, each takes the article's own tone
            found = {ticker: [] for ticker in run.pins["tickers"]}
        rows += [
            {
                "key": key,
                "revision": revision,
                "ticker": ticker,
                "relevance": scores.get(ticker, 0),
                "spans": spans,
            }
            for ticker, spans in found.items()
        ]
    return Outcome(
        writes={linked: [{"key": key, "revision": r} for r in job.revisions], mentions: rows}
    )


@lru_cache(maxsize=2)
def _linker(artefacts: Artefacts, name: str, key: str) -> Linker:
    return Linker(read_companies(read_table(name, artefacts.get(key), LAYOUT)))
