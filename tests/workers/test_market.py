"""The real yfinance, over a transport that stands in for Yahoo."""

import json
from datetime import date
from types import SimpleNamespace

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


def chart(adjusted=(50.0, 55.0)):
    indicators = CHART["indicators"] | {"adjclose": [{"adjclose": list(adjusted)}]}
    return 200, {"chart": {"result": [CHART | {"indicators": indicators}], "error": None}}


def refusal(status, description):
    return status, {"chart": {"result": None, "error": {"code": "x", "description": description}}}


BUSY = 429, "Too Many Requests"
NO_BARS = (
    200,
    {"chart": {"result": [{"meta": CHART["meta"], "indicators": {"quote": [{}]}}], "error": None}},
)
FAULTS = {
    "a rate limit": (BUSY, "limiting"),
    "an empty body": ((200, ""), "Could not get"),
    "a page that says it is down": ((200, "<h1>Will be right back</h1>"), "Could not get"),
    "a server error": (refusal(500, "Internal error"), "Could not get"),
    "no network": (None, "network"),
}


@pytest.fixture
def server(monkeypatch):
    """It gives `reply` to each request for a history, and counts them."""
    server = SimpleNamespace(reply=chart(), asked=0, waits=[], after_a_wait=lambda: None)

    def request(self, method, url, params=None, **options):
        status, body = 200, "crumb"
        if "/v7/finance/quote" in url:
            body = {"quoteResponse": {"result": [], "error": None}}
        elif "DEAD" in url:
            status, body = refusal(404, "No data found, symbol may be delisted")
        elif "/v8/finance/chart/" in url and "period1" not in params:
            status, body = chart()
        elif "/v8/finance/chart/" in url:
            server.asked += 1
            if server.reply is None:
                raise requests.exceptions.ConnectionError("no route")
            status, body = server.reply
        response = requests.Response()
        response.url, response.status_code, response.ok = url, status, status < 400
        response.content = (body if isinstance(body, str) else json.dumps(body)).encode()
        return response

    def sleep(seconds):
        server.waits.append(seconds)
        server.after_a_wait()

    monkeypatch.setattr(requests.Session, "request", request)
    monkeypatch.setattr(yahoo, "time", SimpleNamespace(sleep=sleep))
    return server


def test_closes_are_adjusted_and_dated_in_the_exchanges_own_zone(server):
    prices = yahoo.download("CBA.AX", START, END)
    assert prices[["price", "volume"]].values.tolist() == [[50, 100], [55, 110]]
    assert prices["date"].dt.day.tolist() == [14, 15]


def test_a_dead_ticker_or_one_not_yet_listed_has_no_prices(server):
    assert yahoo.download("DEAD", START, END).empty
    server.reply = refusal(400, "Data doesn't exist for startDate = 1, endDate = 2")
    assert yahoo.download("CBA.AX", START, END).empty
    assert len(server.waits) <= 1


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_is_not_mistaken_for_a_dead_ticker(server, fault):
    server.reply, message = FAULTS[fault]
    with pytest.raises(RunError, match=message):
        yahoo.download("CBA.AX", START, END)


@pytest.mark.parametrize("reply", [NO_BARS, *(reply for reply, _ in FAULTS.values())])
def test_a_passing_fault_is_waited_out(server, reply):
    server.reply, server.after_a_wait = reply, lambda: setattr(server, "reply", chart())
    assert len(yahoo.download("CBA.AX", START, END)) == 2 and server.waits == [2]


@pytest.fixture
def fetch(server, store, monkeypatch):
    products = {}
    monkeypatch.setattr(store, "product", products.get)

    def fetched(end=END):
        outcome = fetch_prices(FetchPrices(run=1, ticker="CBA.AX", start=START, end=end), store)
        products.update(outcome.products)
        return {name: store.artefacts.get_frame(key) for name, key in outcome.pins.items()}

    return fetched


def test_prices_are_cached_and_an_empty_reply_is_not(server, fetch):
    server.reply = NO_BARS
    assert fetch() == {}
    server.reply = chart()
    first, asked = fetch(), server.asked
    assert fetch()["prices.CBA.AX"].equals(first["prices.CBA.AX"]) and server.asked == asked


def test_a_history_that_a_dividend_rewrote_is_not_spliced_to_the_old_one(server, fetch):
    fetch()
    server.reply = chart([40.0, 44.0])
    assert fetch(date(2024, 1, 2))["prices.CBA.AX"]["price"].tolist() == pytest.approx([40, 44])


def test_a_negative_adjusted_close_is_named(server, fetch):
    server.reply = chart([-3.0, 55.0])
    frames = fetch()
    assert frames["prices.CBA.AX"]["price"].tolist() == [55]
    assert frames["set_aside.CBA.AX"]["reason"][0] == "-3 on 2023-03-14 is not a price above zero"


def test_a_file_for_one_ticker_is_named_by_it():
    content = b'Date,Close,Adj Close,Volume\n2023-03-14,2,3,"1,200"\n2023-03-15,null,null,null\n'
    prices = read_prices(read_table("prices/CBA.AX.csv", content, LAYOUT))
    assert prices.values.tolist() == [["CBA.AX", pd.Timestamp("2023-03-14"), 3.0, 1200]]


@pytest.mark.parametrize("save", ["csv", "parquet"])
def test_what_yfinance_downloads_loads_as_saved(save):
    columns = pd.MultiIndex.from_product(
        [["Close", "Volume"], ["A", "^GSPC"]], names=["Price", "Ticker"]
    )
    frame = pd.DataFrame([[1.5, 2.5, 3, 4]], pd.DatetimeIndex(["2023-03-14"], name="Date"), columns)
    content = frame.to_csv().encode() if save == "csv" else frame.to_parquet()
    prices = read_prices(read_table(f"p.{save}", content, LAYOUT))
    assert prices.drop(columns="date").values.tolist() == [["A", 1.5, 3], ["^GSPC", 2.5, 4]]
