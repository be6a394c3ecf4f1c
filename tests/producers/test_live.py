"""`nia up`, as upstream systems and operators use it."""

import json
import os
import re
import signal
import stat
from contextlib import suppress
from pathlib import Path

import httpx
import jsonschema
import pandas as pd
import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families
from rig.servers import listens, wait_until
from rig.site import Listener, Site

SCHEMAS = Path(__file__).parents[2] / "docs/schemas"
ARTICLE = {
    "id": "2011/apple",
    "published": "2011-01-03T09:30:00-05:00",
    "title": "Apple Inc shares plunge on recall",
    "body": "<p>Apple said that it would recall its phones &amp; tablets.\0</p>",
    "tickers": ["AAPL", "BRK.B"],
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("a site"), NIA_MAX_BACKLOG="50").up() as site:
        yield site


@pytest.mark.parametrize("way", ["post", "xadd", "enqueue"])
def test_an_article_comes_back_enriched_whichever_way_it_came(site, way):
    with Listener(site) as listener:
        getattr(site, way)([ARTICLE], to=way)
        article = site.enriched(ARTICLE["id"], of=way)
        wait_until(lambda: article in listener.heard, 10)
    jsonschema.validate(article, json.loads((SCHEMAS / "enriched.json").read_text()))
    assert article["body"] == "Apple said that it would recall its phones & tablets."
    assert (article["kind"], article["label"]) == ("live", "negative")
    assert (article["mentions"][0]["ticker"], article["tickers"]) == ("AAPL", ARTICLE["tickers"])
    assert site.export(way) == [article]


def test_one_id_follows_an_article_through_the_logs(site):
    trace = site.post(ARTICLE | {"id": "traced"}).json()["articles"][0]["trace"]

    def steps():
        found = [line for line in site.log() if trace in line.get("traces", ())]
        return len(found) == 4 and {line.get("task", line["part"]) for line in found}

    stages = {"api", "entities.LinkArticles", "sentiment.ScoreArticles", "stream.Announce"}
    assert wait_until(steps, 20) == stages
    assert all(line.startswith("{") for line in (site.folder / "log").read_text().splitlines())


def test_a_consumer_that_was_away_catches_up(site):
    for change in (ARTICLE, ARTICLE, ARTICLE | {"title": "Apple Inc shares soar"}):
        assert site.post(change, to="away").status_code == 202
        site.enriched(ARTICLE["id"], of="away")
    address = f"/v1/collections/away/articles/{ARTICLE['id']}"
    assert [site.http.delete(address).status_code, site.http.get(address).status_code] == [202, 410]
    first, *rest = site.http.get("/v1/collections/away/announcements").json()["articles"]
    assert [article["kind"] for article in (first, *rest)] == ["live", "correction", "retraction"]
    assert site.export("away", "--after", first["sequence"]) == rest
    assert site.export("away", "--as-of", first["enriched_at"]) == [first]
    assert site.export("away") == []
    with site.redis() as client:
        wait_until(lambda: client.xrange("nia:enriched", rest[-1]["sequence"]), 10)
        ((_, entries),) = client.xread({"nia:enriched": first["sequence"]})
    assert [json.loads(fields[b"article"]) for _, fields in entries] == rest


def test_malformed_messages_are_set_aside_and_stop_nothing(site):
    with site.redis() as client:
        client.xadd("nia:news", {"collection": "bad", "article": b"\xff{"})
        client.xadd("nia:news", {"collection": "bad", "article": "[" * 100_000})
        client.xadd("nia:news", {"collection": "bad", "delete": "unknown"})
        client.xadd("nia:news", {b"\xff": "x"})
        client.lpush("nia.intake", b"\x00not json", "[1]", '{"body": 1, "properties": 2}')
        site.enqueue([ARTICLE | {"published": "2011-01-03 09:30"}], to="bad")
        client.lpush("nia.intake", json.dumps({"collection": "Bad", "article": ARTICLE}))
        site.xadd([ARTICLE | {"id": "next"}], to="bad")
        assert site.enriched(ARTICLE["id"], of="bad") and site.enriched("next", of="bad")
        wait_until(lambda: not client.xlen("nia:news") and not client.llen("nia.intake"), 10)
    reasons = [row["reason"] for row in json.loads(site.nia("jobs", "--json"))["set_aside"]]
    assert len(reasons) == 8
    assert any("article.published: the time must carry its offset" in text for text in reasons)
    assert "no such article to delete" in site.nia("jobs")


@pytest.mark.parametrize(
    ("sent", "status", "words"),
    [
        ({"json": [ARTICLE, {"id": "b", "title": "No time"}]}, 422, "[1].published"),
        ({"json": ARTICLE | {"body": "x" * 1_000_001}}, 422, "1000000"),
        ({"json": ARTICLE | {"title": "<p>", "body": ""}}, 422, "neither"),
        ({"json": [{}] * 5001}, 422, "5000"),
        ({"content": "{", "headers": {"Content-Type": "application/json"}}, 400, "not JSON"),
        ({"data": {"id": "a"}}, 415, "Content-Type"),
        ({"content": [b" " * (1 << 20)] * 33}, 413, "32 MB"),
        ({"content": b" " * (33 << 20)}, 413, "32 MB"),
        ({"json": ARTICLE, "headers": {"Origin": "https://example.org"}}, 403, "Another site"),
        ({"json": ARTICLE, "headers": {"Host": "example.org"}}, 403, "Another site"),
    ],
)
def test_a_bad_request_is_refused_with_its_reason_and_stores_nothing(site, sent, status, words):
    reply = site.http.post("/v1/collections/refused/articles", **sent)
    assert (reply.status_code, reply.headers["content-type"]) == (
        status,
        "application/problem+json",
    )
    assert words in reply.json()["detail"]
    assert site.http.get("/v1/collections/refused/announcements").status_code == 404


def test_past_the_backlog_pushes_are_told_to_wait_and_the_bridges_hold_back(site):
    (worker,) = site.part("--queues gpu.live ")
    worker.suspend()
    try:
        assert site.post([ARTICLE | {"id": n} for n in range(60)], to="busy").status_code == 202
        reply = site.post(ARTICLE, to="busy")
        assert (reply.status_code, reply.headers["Retry-After"]) == (429, "5")
        site.xadd([ARTICLE], to="busy")
        families = text_string_to_metric_families(site.http.get("/metrics").text)
        metrics = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    finally:
        worker.resume()
    assert metrics["nia_backlog_articles",] >= 60 and metrics["nia_dead_letters",] == 0
    assert {"nia_queue_depth", "nia_oldest_job_seconds"} < {name for name, *_ in metrics}
    assert metrics["nia_feed_silent_seconds", "busy"] < 10
    assert site.enriched(ARTICLE["id"], of="busy")
    wait_until(lambda: site.status()["backlog"] == 0)
    wait_until(lambda: site.post(ARTICLE, to="busy").status_code == 202)


def test_an_operator_sees_the_workers_and_their_tasks_but_no_secret(site):
    site.post(ARTICLE | {"id": "watched"})
    trace = site.enriched("watched")["trace"]
    wait_until(lambda: len(site.status()["workers"]) == 4, 60)
    assert site.http.get("/readyz").status_code == 200
    password = site.broker_url.split(":")[2].partition("@")[0]
    with httpx.Client(base_url=f"http://127.0.0.1:{site.flower_port}", trust_env=False) as flower:
        tasks = flower.get("/api/tasks").json().values()
        assert any(t["name"] == "stream.Announce" and trace in t["args"] for t in tasks)
        workers = flower.get("/api/workers?refresh=1")
        pages = [workers, flower.get("/broker"), flower.get(f"/worker/{min(workers.json())}")]
        assert all(page.status_code == 200 and password not in page.text for page in pages)
        assert flower.get("/", headers={"Host": "example.org"}).status_code == 403
        assert flower.post("/api/task/send-task/stream.Announce").status_code == 403
    shown = [(site.folder / name).read_text() for name in ("log", "printed")]
    shown += [str(child.cmdline()) for child in site.process.children()]
    assert not any(password in text for text in (*shown, site.nia("status")))


def test_the_private_broker_is_closed_to_other_users(site):
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(port=httpx.URL(site.broker_url).port, retry=None).ping()
    assert stat.S_IMODE((site.folder / "home/deployment").stat().st_mode) == 0o700


def test_off_loopback_nothing_listens_without_a_secret(site):
    assert "NIA_TOKEN" in site.nia("up", "--host", "0.0.0.0", status=2)
    assert "NIA_TOKEN" in site.nia("api", "--host", "0.0.0.0", status=2)
    assert "NIA_FLOWER_PASSWORD" in site.nia("flower", "--host", "0.0.0.0", status=2)
    assert "already up" in site.nia("up", status=2)


@pytest.mark.parametrize(
    "setting",
    [
        {"NIA_BROKER_URL": "redis://:sek/ret@127.0.0.1:1/0"},
        {"NIA_DATABASE_URL": "postgres://u:sek@ret@127.0.0.1:1/db"},
    ],
)
def test_a_url_that_would_be_misread_is_refused_without_its_password(tmp_path, setting):
    error = Site(tmp_path, **setting).nia("status", status=2)
    assert min(setting) in error and "sek" not in error and "ret@" not in error


def test_a_new_topic_model_is_told_on_its_own_stream(site, generated):
    (profile := generated.parent / "quiet.toml").write_text("live.sentiment = false")
    site.nia("import", generated / "news.csv", "--collection", "told", "--profile", profile)
    ((_, fields),) = wait_until(lambda: site.redis().xrange("nia:topics"), 30)
    version = json.loads(*fields.values())
    assert version["collection"] == "told" and len(version["new"]) == version["topics"] > 5


def test_a_standing_study_follows_news_and_prices_and_informs_live_articles(site, generated):
    folder, out = site.folder, site.folder / "nia-out/recalls"
    prices = pd.read_csv(generated / "prices.csv")
    prices[prices["date"] < "2024-07-01"].to_csv(folder / "prices.csv", index=False)
    study = (generated / "recalls.toml").read_text()
    study = re.sub("files = .*", 'collection = "demo"', study)
    (folder / "recalls.toml").write_text(
        study.replace("companies.csv", f"{generated}/companies.csv")
    )
    assert "720 new" in site.nia("import", generated / "news.csv", "--collection", "demo")
    assert "Shares fell" in site.nia("standing", "add", "recalls.toml", "--every", "1s")

    def events():
        return pd.read_csv(out / "events.csv")

    before = events()
    kept = before[before["status"] != "dropped"]
    assert (kept["status"] == "pending").equals(kept["day0"] >= "2024-06-28")
    news = pd.read_csv(generated / "news.csv").set_index("id")
    recall = news.loc[before["article_id"][0], ["title", "body"]].to_dict()
    office = news[news["title"].str.contains("office")].iloc[0][["title", "body"]].to_dict()
    when = {"published": "2024-12-31T10:00:00-05:00"}
    site.post([{"id": "recall"} | when | recall, {"id": "office"} | when | office], to="demo")
    (impact,) = site.enriched("recall", of="demo")["impact"]
    assert impact["mcar"] == pytest.approx(pd.read_csv(out / "windows.csv")["mcar"][0])
    assert (impact["tickers"], impact["n"]) == (
        [before["ticker"][0]],
        sum(before["status"] == "used"),
    )
    assert site.enriched("office", of="demo")["impact"] == []

    prices.to_csv(folder / "new.csv", index=False)
    (folder / "new.csv").replace(folder / "prices.csv")
    wait_until(lambda: events().query("status == 'pending'")["article_id"].tolist() == ["recall"])
    assert sum(events()["status"] == "used") > impact["n"]

    def stored():
        return len(list((folder / "home/artefacts").iterdir()))

    counts = []
    for n in range(3):  # each rerun has a corpus of its own, and the last one's is deleted
        site.post({"id": f"more {n}", "title": f"Quiet day {n}"} | when, to="demo")
        wait_until(lambda n=n: f"more {n}" in (out / "articles.csv").read_text())
        wait_until(lambda: stored() <= (counts or [stored()])[0], 20)
        counts.append(stored())
    (folder / "prices.csv").unlink()
    wait_until(lambda: "no file matches" in (site.status()["standing"]["recalls"]["error"] or ""))
    site.post({"id": "again"} | when | recall, to="demo")
    assert site.enriched("again", of="demo")["impact"]
    site.nia("standing", "remove", "recalls")


def test_sigterm_drains_and_a_restart_keeps_the_brokers_address_and_messages(tmp_path):
    with Site(tmp_path, NIA_TOKEN="open sesame", NIA_FLOWER_PASSWORD="daisy").up() as site:
        url, family = site.broker_url, site.process.children(recursive=True)
        assert site.http.get("/metrics", headers={"Authorization": "Bearer x"}).status_code == 401
        assert site.http.get("/healthz", headers={"Authorization": ""}).status_code == 200
        wait_until(lambda: listens(site.flower_port))
        flower = f"http://127.0.0.1:{site.flower_port}/api/tasks"
        replies = [httpx.get(flower, auth=a, trust_env=False) for a in (None, ("nia", "daisy"))]
        assert [reply.status_code for reply in replies] == [401, 200]
        site.post([ARTICLE | {"id": n, "title": f"Profit falls {n}%"} for n in range(450)])
        site.process.terminate()
        assert site.process.wait(60) == 0
        assert not running(family)
        assert sum(article["enriched"] for article in site.export()) == 450

        broker = site.start("broker")

        def has_loaded():
            with suppress(redis.ConnectionError), site.redis() as client:
                return client.ping()

        wait_until(has_loaded)
        site.xadd([ARTICLE])
        broker.terminate()
        broker.wait(30)
        site.up()
        assert site.broker_url == url and site.enriched(ARTICLE["id"])["sequence"] == 451
        family = site.process.children(recursive=True)
        os.kill(site.process.pid, signal.SIGKILL)
        wait_until(lambda: not running(family), 10)


def running(processes):
    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(runs, processes))
