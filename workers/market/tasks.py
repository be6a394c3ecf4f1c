from datetime import date, timedelta

import pandas as pd

from nia.contracts.base import fingerprint
from nia.contracts.messages import FetchPrices, PlanFetches, ReadPrices
from nia.infra import funnel
from nia.infra.exchanges import symbol
from nia.infra.ledger import Outcome
from nia.infra.store import Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.market.files import LAYOUT, combine, read_prices
from nia.workers.market.yahoo import download

VERSION = 1


@handles(ReadPrices)
def read_price_files(job: ReadPrices, store: Store) -> Outcome:
    uploads = store.run(job.run).request.prices
    if not uploads:
        return Outcome()
    key = fingerprint("prices", VERSION, uploads)
    if pins := store.product(key):
        return Outcome(pins=pins)
    parts, problems = [], []
    for upload in uploads:
        table = read_table(upload.name, store.artefacts.get(upload.key), LAYOUT)
        parts.append(read_prices(table))
        problems.append(table.set_aside())
        if parts[-1].empty:
            table.refuse_problems()
    pins = {
        "prices.files": store.artefacts.put_frame(combine(parts)),
        "set_aside.prices": store.artefacts.put_frame(pd.concat(problems, ignore_index=True)),
    }
    return Outcome(products={key: pins}, pins=pins)


@handles(PlanFetches)
def plan_fetches(job: PlanFetches, store: Store) -> Outcome:
    run = store.run(job.run)
    found = funnel.candidates(run, store).query("reason == ''")
    if found.empty:
        return Outcome()
    impact, today = run.study.impact, date.today()
    # Whole years, so that a study with other windows finds its prices in the cache.
    first = found["published"].min() + timedelta(days=1.6 * impact.estimation[0] - 30)
    last = found["published"].max() + timedelta(days=1.6 * max(impact.span[1], 0) + 30)
    start, end = (
        min(date(first.year, 1, 1), today - timedelta(1)),
        min(date(last.year + 1, 1, 1), today),
    )
    tickers = {symbol(ticker, run.study.market.exchange) for ticker in found["ticker"]}
    wanted = (run.pins["benchmark"], *sorted(tickers))
    return Outcome(jobs=[FetchPrices(run=job.run, ticker=t, start=start, end=end) for t in wanted])


@handles(FetchPrices)
def fetch_prices(job: FetchPrices, store: Store) -> Outcome:
    key = fingerprint("yahoo", job.ticker, job.start, job.end)
    if cached := store.product(key):
        return Outcome(pins={f"prices.{job.ticker}": cached})
    prices = download(job.ticker, job.start, job.end)
    stored = store.artefacts.put_frame(combine([prices]))
    # An empty reply may be a passing fault, so it is asked for again next time.
    return Outcome(
        pins={f"prices.{job.ticker}": stored}, products={key: stored} if len(prices) else {}
    )
