"""The real yfinance, over a transport that stands in for Yahoo."""

import json
from datetime import date

import pandas as pd
import pytest
from curl_cffi import requests

from nia.contracts.errors import RunError
from nia.contracts.messages import FetchPrices
from nia.infra.tables.reader import read_table
from nia.workers.market import yahoo
from nia.workers.market.files import LAYOUT, read_prices
from nia.workers.market.tasks import fetch_prices

START, END = date(2023, 1, 1), date(2024, 1, 1)
OPENS = [
    int(pd.Timestamp(f"2023-03-{day} 10:00", tz="Australia/Sydney").timestamp()) for day in (14, 15)
]
PERIOD = {"timezone": "AEDT", "start": OPENS[1], "end": OPENS[1] + 21600, "gmtoffset": 39600}
CHART = {
    "meta": {
        "currency": "AUD",
        "symbol": "CBA.AX",
        "instrumentType": "EQUITY",
        "exchangeTimezoneName": "Australia/Sydney",
        "regularMarketTime": OPENS[1],
        "priceHint": 2,
        "currentTradingPeriod": dict.fromkeys(("pre", "regular", "post"), PERIOD),
        "validRanges": ["1d", "5d", "max"],
    },
    "timestamp": OPENS,
    "indicators": {
        "quote": [{name: [100.0, 110.0] for name in ("open", "high", "low", "close", "volume")}],
        "adjclose": [{"adjclose": [50.0, 55.0]}],
    },
}


@pytest.fixture
def asked(monkeypatch):
    urls = []

    def request(self, method, url, **options):
        urls.append(url)
        response = requests.Response()
        response.url, response.status_code, response.content = url, 200, b"crumb"
        if "OFFLINE" in url:
            raise requests.exceptions.ConnectionError("no route")
        if "BUSY" in url:
            response.status_code, response.content = 429, b"Too Many Requests"
        elif "DEAD" in url:
            error = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
            response.status_code, response.ok = 404, False
            response.content = json.dumps({"chart": {"result": None, "error": error}}).encode()
        elif "/v7/finance/quote" in url:
            response.content = b'{"quoteResponse": {"result": [], "error": null}}'
        elif "/v8/finance/chart/" in url:
            response.content = json.dumps({"chart": {"result": [CHART], "error": None}}).encode()
        return response

    monkeypatch.setattr(requests.Session, "request", request)
    monkeypatch.setattr(yahoo, "WAITS", (0,))
    return urls


def test_closes_are_adjusted_and_dated_in_the_exchanges_own_zone(asked):
    prices = yahoo.download("CBA.AX", START, END)
    assert prices["price"].tolist() == [50, 55]
    assert prices["date"].dt.day.tolist() == [14, 15]


def test_a_dead_ticker_has_no_prices(asked):
    assert yahoo.download("DEAD", START, END).empty


@pytest.mark.parametrize(("ticker", "message"), [("BUSY", "limiting"), ("OFFLINE", "network")])
def test_a_failure_is_not_mistaken_for_a_dead_ticker(asked, ticker, message):
    with pytest.raises(RunError, match=message):
        yahoo.download(ticker, START, END)


def test_a_second_fetch_comes_from_the_cache(asked, store, monkeypatch):
    job = FetchPrices(run=1, ticker="CBA.AX", start=START, end=END)
    first = fetch_prices(job, store)
    monkeypatch.setattr(store, "product", first.products.get)
    asked.clear()
    assert fetch_prices(job, store).pins == first.pins and not asked


def test_a_file_for_one_ticker_is_named_by_it():
    content = b"Date,Open,Close,Adj Close\n2023-03-14,1,2,3\n2023-03-15,null,null,null\n"
    prices = read_prices(read_table("prices/CBA.AX.csv", content, LAYOUT))
    assert prices.values.tolist() == [["CBA.AX", pd.Timestamp("2023-03-14"), 3.0]]


@pytest.mark.parametrize("save", ["csv", "parquet"])
def test_what_yfinance_downloads_loads_as_saved(save):
    columns = pd.MultiIndex.from_product(
        [["Close", "Open"], ["A", "^GSPC"]], names=["Price", "Ticker"]
    )
    frame = pd.DataFrame([[1.5, 2.5, 3, 4]], pd.DatetimeIndex(["2023-03-14"], name="Date"), columns)
    content = frame.to_csv().encode() if save == "csv" else frame.to_parquet()
    prices = read_prices(read_table(f"p.{save}", content, LAYOUT))
    assert prices[["ticker", "price"]].values.tolist() == [["A", 1.5], ["^GSPC", 2.5]]
