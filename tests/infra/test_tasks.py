"""The base task and the real handlers, in this process, so that faults can be planted in them."""

import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from nia.contracts.study import Study
from nia.infra.programs import server_program
from nia.producers import run
from nia.producers.study_file import study_request
from nia.producers.uploads import Folder
from nia.workers.entities import mentions as entities
from nia.workers.market import tasks as market

STUDY = {"news": {"files": "news.csv"}, "entities": {"companies": "companies.csv"}}


@pytest.fixture
def work(bench, generated):
    def run_study(**sections):
        study = Study.model_validate(STUDY | sections)
        pins = bench.run(study_request(study, Folder(generated, bench.store.artefacts)))
        return lambda name: bench.table(pins, name)

    return run_study


def test_a_study_goes_on_without_an_article_that_keeps_failing(work, generated, monkeypatch):
    poison, story = pd.read_csv(generated / "news.csv").iloc[100], entities.story
    monkeypatch.setattr(
        entities, "story", lambda body: 1 / 0 if body == poison["body"] else story(body)
    )
    table = work(market={"prices": "prices.csv", "benchmark": "INDEX"})
    assert table("set_aside.csv")["id"].tolist() == [poison["id"]]
    assert len(table("mentions.csv")) == 719


def test_yahoos_prices_give_the_result_of_a_file(work, generated, monkeypatch):
    prices = pd.read_csv(generated / "prices.csv", parse_dates=["date"])
    prices = prices.melt("date", var_name="ticker", value_name="price").query("ticker != 'ALDE'")
    prices["volume"] = 1000.0

    def download(ticker, start, end):
        return prices[(prices["ticker"] == ticker) & prices["date"].between(str(start), str(end))]

    monkeypatch.setattr(market, "download", download)
    fetched = work(market={"benchmark": "INDEX"})("cars.csv")
    read = work(market={"prices": "prices.csv", "benchmark": "INDEX"})("cars.csv")
    pd.testing.assert_frame_equal(fetched, read.query("ticker != 'ALDE'").reset_index(drop=True))


def test_with_a_broker_of_ones_own_a_command_starts_nothing(tmp_path, generated, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    monkeypatch.setenv("NIA_HOME", str(tmp_path))
    monkeypatch.setenv("NIA_BROKER_URL", f"redis://127.0.0.1:{port}")
    commands = (
        [server_program(), "--bind", "127.0.0.1", "--port", port, "--save", ""],
        [Path(sys.executable).with_name("nia"), "worker", "--queues", "cpu"],
    )
    children = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    (tmp_path / "events.csv").write_text("ticker,date\nALDE,2023-03-14")
    (tmp_path / "study.toml").write_text(
        f"events.file = 'events.csv'\nmarket.prices = '{generated}/prices.csv'\n"
        "market.benchmark = 'INDEX'"
    )
    try:
        assert run(tmp_path / "study.toml").windows["n"][0] == 1
    finally:
        for child in reversed(children):
            child.terminate()
            child.wait(60)
    assert not (tmp_path / "deployment/address").exists()
