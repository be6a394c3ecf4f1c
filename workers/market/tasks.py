from datetime import date, timedelta

import pandas as pd

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import (
    FetchPrices,
    PlanFetches,
    PlanQuotes,
    ReadFactors,
    ReadPrices,
    WriteQuotes,
)
from nia.contracts.requests import PricesRequest, Upload
from nia.infra import funnel
from nia.infra.database import now
from nia.infra.exchanges import benchmark_of, exchange_of, symbol
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.store import Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.market.factors import combine_factors, read_factors
from nia.workers.market.files import LAYOUT, combine, read_prices
from nia.workers.market.yahoo import download

VERSION = 2


@handles(ReadPrices)
def read_price_files(job: ReadPrices, store: Store) -> Outcome:
    uploads = store.run(job.run).request.prices
    return _read(uploads, store) if uploads else Outcome()


@handles(PlanQuotes)
def plan_quotes(job: PlanQuotes, store: Store) -> Outcome:
    request = PricesRequest.model_validate_json(store.run(job.run).text)
    if request.files:
        return _read(request.files, store)
    start, end = _years(request.first, request.last)
    tickers = sorted(set(map(symbol, request.tickers)))
    return Outcome(jobs=[FetchPrices(run=job.run, ticker=t, start=start, end=end) for t in tickers])


@handles(WriteQuotes)
def write_quotes(job: WriteQuotes, store: Store) -> Outcome:
    run = store.run(job.run)
    request = PricesRequest.model_validate_json(run.text)
    if not (parts := list(map(store.artefacts.get_frame, run.pinned("prices").values()))):
        raise InputError("Yahoo has no prices of these tickers in those years.")
    found, wanted = combine(parts), set(map(symbol, request.tickers))
    found = found.assign(ticker=found["ticker"].map(symbol), date=found["date"].dt.date)
    found = found[found["ticker"].isin(wanted) & found["date"].between(request.first, request.last)]
    lacking = ", ".join(sorted(wanted - set(found["ticker"])))
    outcome = f"{len(found):,} prices" + f"; none of {lacking}" * bool(lacking)
    tables = {"prices": found.sort_values(["ticker", "date"])}
    return Outcome(pins=output_pins(store, tables, {}) | {"outcome": outcome})


def _read(uploads: tuple[Upload, ...], store: Store) -> Outcome:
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


@handles(ReadFactors)
def read_factor_files(job: ReadFactors, store: Store) -> Outcome:
    run = store.run(job.run)
    read = [read_factors(file.name, store.artefacts.get(file.key)) for file in run.request.factors]
    frames = {
        "factors": combine_factors([factors for factors, _ in read], run.study.impact),
        "set_aside.factors": pd.concat([table.set_aside() for _, table in read]),
    }
    return Outcome(pins={name: store.artefacts.put_frame(frame) for name, frame in frames.items()})


@handles(PlanFetches)
def plan_fetches(job: PlanFetches, store: Store) -> Outcome:
    run = store.run(job.run)
    found = funnel.candidates(run, store).query("reason == ''")
    if found.empty:
        return Outcome()
    market, reach = run.study.market, run.study.impact.reach
    start, end = _years(
        found["published"].min() + timedelta(days=1.6 * reach[0] - 30),
        found["published"].max() + timedelta(days=1.6 * reach[1] + 30),
    )
    tickers = set(found["ticker"])
    exchanges = filter(None, {exchange_of(ticker, market) for ticker in tickers})
    benchmarks = filter(None, (benchmark_of(exchange, market) for exchange in exchanges))
    wanted = sorted({symbol(ticker, market.exchange) for ticker in (*tickers, *benchmarks)})
    return Outcome(jobs=[FetchPrices(run=job.run, ticker=t, start=start, end=end) for t in wanted])


def _years(first: date, last: date) -> tuple[date, date]:
    """Whole years, so that a study with other windows finds its prices in the cache."""
    today = now().date()  # by UTC's date, no exchange's bar of yesterday is still open
    end = today if last.year >= today.year else date(last.year + 1, 1, 1)
    return min(date(first.year, 1, 1), today - timedelta(1)), end


@handles(FetchPrices)
def fetch_prices(job: FetchPrices, store: Store) -> Outcome:
    key = fingerprint("yahoo", VERSION, job.ticker, job.start, job.end)
    if pins := store.product(key):
        return Outcome(pins=pins)
    prices = download(job.ticker, job.start, job.end)
    bad = prices[prices["price"] <= 0]
    reasons = [
        f"{r.price:g} on {r.date:%Y-%m-%d} is not a price above zero" for r in bad.itertuples()
    ]
    frames = {
        f"prices.{job.ticker}": combine([prices.drop(bad.index)]),
        f"set_aside.{job.ticker}": pd.DataFrame({"reason": reasons}).assign(
            file="Yahoo", id=job.ticker
        ),
    }
    pins = {name: store.artefacts.put_frame(frame) for name, frame in frames.items() if len(frame)}
    # An empty reply may be a passing fault, so it is asked for again next time.
    return Outcome(pins=pins, products={key: pins} if pins else {})
