"""The REST API, as a program uses it."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from rig.servers import wait_until
from rig.site import Site

from nia.infra.deployment import free_port
from nia.producers import run

STUDY = {
    "news": {"collection": "recalls"},
    "topics": {"about": "product recalls"},
    "entities": {"companies": "companies.csv"},
    "sentiment": {"keep": "negative"},
    "market": {"prices": "prices.csv", "benchmark": "INDEX"},
}


@pytest.fixture(scope="module")
def downloaded(workers, generated):
    """The broker and the models, which a first run fetches."""
    run(generated / "recalls.toml")


@pytest.fixture(scope="module")
def site(tmp_path_factory, generated, downloaded):
    # A random request may ask for prices. Through a closed port, none reaches Yahoo.
    closed = {"https_proxy": f"http://127.0.0.1:{free_port()}", "NIA_MODELS": "some/model"}
    with Site(tmp_path_factory.mktemp("an api"), **closed).up() as site:
        for kind in ("news", "companies", "prices"):
            file = {"file": (f"{kind}.csv", (generated / f"{kind}.csv").read_bytes())}
            assert site.http.post("/v1/uploads", files=file, data={"kind": kind}).is_success
        profile = {"entities": STUDY["entities"]}
        done(site, "/v1/collections/recalls/imports", {"files": "news.csv", "profile": profile})

        def is_ready():
            found = get(site, "/v1/collections/recalls")
            return found["topics"] and not found["behind"]

        wait_until(is_ready, 120, 0.2)
        yield site


def get(site, path, **query):
    return site.http.get(path, params=query).raise_for_status().json()


def done(site, path, body=None, state="done"):
    reply = site.http.post(path, json=body)
    assert reply.status_code == 202, reply.text

    def ended():
        job = get(site, f"/v1/jobs/{reply.json()['id']}")
        return job["state"] != "running" and job

    job = wait_until(ended, 120, 0.1)
    assert job["state"] == state, job["error"]
    return job


def every(site, path, **query):
    items, offset = [], 0
    while offset is not None:
        page = get(site, path, offset=offset, limit=37, **query)
        items, offset = items + page["items"], page["next"]
    return items


def test_pages_give_each_article_once_and_search_agrees_with_the_file(site, generated):
    news, path = pd.read_csv(generated / "news.csv"), "/v1/collections/recalls/articles"
    found = every(site, path)
    assert sorted(a["id"] for a in found) == sorted(news["id"])
    assert [a["published"] for a in found] == sorted((a["published"] for a in found), reverse=True)
    text = news["title"] + " " + news["body"]
    wanted = news["id"][text.str.contains("Bexmoor") & text.str.contains("dividend")]
    assert (
        {a["id"] for a in every(site, path, q="DIVIDENDS", ticker="bexm")} == set(wanted) != set()
    )
    companies = {c["ticker"]: c["articles"] for c in every(site, path[:-8] + "companies")}
    assert companies["BEXM"] == text.str.contains("Bexmoor").sum()
    topic = get(site, "/v1/collections/recalls/topics", q="dividend")["items"][0]
    assert len(every(site, path, topic=topic["topic"])) == topic["size"]


def test_a_study_agrees_with_its_file_through_the_command_line(site, generated):
    job = done(site, "/v1/studies", STUDY)
    windows = get(site, f"/v1/studies/{job['id']}")["summary"]["windows"]
    assert windows[0]["ci_low"] < -0.03 < windows[0]["ci_high"] < 0
    for name in ("companies.csv", "prices.csv"):
        (site.folder / name).write_bytes((generated / name).read_bytes())
    text = site.http.get(f"/v1/studies/{job['id']}/study.toml").text
    (site.folder / "study.toml").write_text(text)
    site.nia("run", "study.toml", "--out", "out")
    assert json.loads((site.folder / "out/results.json").read_text())["windows"] == windows
    events = every(site, f"/v1/studies/{job['id']}/events", window=2)
    assert pd.DataFrame(events)["car"].mean() == pytest.approx(windows[2]["mcar"])
    event = get(site, f"/v1/studies/{job['id']}/events/{events[5]['number']}", window=2)
    assert sum(event["abnormal_returns"][str(d)] for d in range(-5, 6)) == pytest.approx(
        event["car"]
    )


def test_excluding_an_event_leaves_the_mean_of_the_others(site):
    first = done(site, "/v1/studies", STUDY)["id"]
    largest, *others = every(site, f"/v1/studies/{first}/events")
    second = done(site, f"/v1/studies/{first}/events/{largest['number']}/exclude")["id"]
    assert every(site, f"/v1/studies/{second}/events") == others
    study = tomllib.loads(site.http.get(f"/v1/studies/{second}/study.toml").text)
    assert study["impact"]["exclude_events"][0]["ticker"] == largest["ticker"]


def test_a_repeated_post_does_no_harm(site):
    assert done(site, "/v1/studies", STUDY)["id"] == done(site, "/v1/studies", STUDY)["id"]
    again = done(site, "/v1/collections/recalls/imports", {"files": "news.csv"})
    assert again["outcome"].startswith("0 new")
    assert get(site, "/v1/collections/recalls")["articles"] == 720
    assert done(site, "/v1/studies", STUDY)["id"] < again["id"]


def test_texts_are_scored_and_prices_read(site, generated):
    texts = [{"text": "Profit soars to a record"}, {"text": "Acme goes bankrupt", "target": "Acme"}]
    job = done(site, "/v1/sentiment/scores", {"texts": texts})
    scores = every(site, f"/v1/jobs/{job['id']}/tables/scores")
    assert [row["label"] for row in scores] == ["positive", "negative"]
    asked = {"tickers": "bexm", "from": "2022-01-03", "to": "2022-01-07", "files": "prices.csv"}
    prices = every(site, f"/v1/jobs/{done(site, '/v1/prices', asked)['id']}/tables/prices")
    wanted = pd.read_csv(generated / "prices.csv", index_col="date")["BEXM"]
    assert [row["price"] for row in prices] == wanted["2022-01-03":"2022-01-07"].tolist()


def test_an_upload_keeps_its_zone_and_a_new_zone_corrects_its_articles(site):
    file = {"file": ("zoned.csv", b"published,title\n2024-03-05 18:00,Acme opens a plant\n")}
    for zone, time in (("Asia/Tokyo", "09:00"), ("Europe/London", "18:00")):
        site.http.post("/v1/uploads", files=file, data={"kind": "news", "timezone": zone})
        done(site, "/v1/collections/zoned/imports", {"files": "zoned.csv"})
        found = every(site, "/v1/collections/zoned/articles")
        assert [article["published"] for article in found] == [f"2024-03-05T{time}:00Z"]


def test_a_collections_topic_ids_never_pass_to_another_model(site):
    study = STUDY | {"topics": {"ids": [3]}, "point_in_time": True}
    assert "in place of ids" in site.http.post("/v1/studies", json=study).json()["detail"]


def test_a_dictionary_is_built_edited_and_measured_and_a_prediction_made(site):
    site.http.put("/v1/dictionaries/seeds", json={"text": "recall"}).raise_for_status()
    asked = {"way": "discovery", "seeds": "seeds.txt", "collection": "recalls"}
    built = done(site, "/v1/dictionary-builds", asked)
    text = site.http.get(f"/v1/jobs/{built['id']}/files/dictionary.txt").text
    site.http.put("/v1/dictionaries/mine", json={"text": f"{text}defect"})
    job = done(site, "/v1/news-exposures", STUDY | {"exposure": {"dictionary": "mine.txt"}})
    terms = {
        row["term"]: row["documents"] for row in every(site, f"/v1/jobs/{job['id']}/tables/terms")
    }
    assert terms["recall"] > 50 < terms["defect"]
    job = done(site, "/v1/predictions", STUDY | {"topics": None, "predict": {"models": "tfidf"}})
    models = get(site, f"/v1/predictions/{job['id']}")["summary"]["models"]
    assert models[0]["n"] == len(every(site, f"/v1/jobs/{job['id']}/tables/predictions"))


def test_a_caller_names_no_file_url_or_model_of_the_server(site, generated):
    for section, key, name in (
        ("entities", "companies", str(generated / "companies.csv")),
        ("market", "prices", "../*/prices.csv"),
        ("market", "prices", f"{site.http.base_url}/static/app.css"),
        ("impact", "exclude_dates", str(generated / "news.csv")),
        ("exposure", "dictionary", str(generated / "news.csv")),
        ("sentiment", "model", "other/model"),
        ("sentiment", "model", str(generated)),
        ("topics", "encoder", "other/model"),
    ):
        more = {"method": "bertopic"} if key == "encoder" else {}
        reply = site.http.post("/v1/studies", json=STUDY | {section: {key: name} | more})
        assert reply.status_code == 422 and reply.headers["content-type"].endswith("problem+json")
        assert any(hint in reply.json()["detail"] for hint in ("Upload it first", "NIA_MODELS"))
    assert get(site, "/v1/sentiment/models")["items"] == ["built-in", "lexicon", "some/model"]


def test_a_file_that_cannot_be_read_is_refused_with_the_cause(site):
    file = {"file": ("odd.csv", b"when,what\nyesterday,something\n")}
    site.http.post("/v1/uploads", files=file, data={"kind": "news"})
    job = done(site, "/v1/collections/odd/imports", {"files": "odd.csv"}, "refused")
    assert "published" in job["error"]


def test_schemathesis_finds_no_server_error_and_no_reply_outside_its_schema(site):
    """Most of its cases name what exists."""
    study = done(site, "/v1/studies", STUDY)["id"]
    (site.folder / "schemathesis.toml").write_text(f"""
        [dictionaries]
        names.values = ["recalls"]
        ids.values = [{study}, 1, 2]
        small.values = [0, 1, 2]
        [parameters]
        "path.name" = {{ dictionary = "names", probability = 0.7 }}
        "path.id" = {{ dictionary = "ids", probability = 0.7 }}
        "path.number" = {{ dictionary = "small", probability = 0.7 }}
        "path.topic" = {{ dictionary = "small", probability = 0.7 }}
    """)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    fuzzed = subprocess.run(
        [
            *(Path(sys.executable).with_name("st"), "run", f"{site.http.base_url}/openapi.json"),
            *("--checks", f"{checks},response_schema_conformance", "--phases", "fuzzing"),
            *("--max-examples", "15", "--seed", "1", "--generation-database", "none"),
            *("--suppress-health-check", "all"),
        ],
        cwd=site.folder,
        capture_output=True,
        text=True,
    )
    assert fuzzed.returncode == 0, fuzzed.stdout[-8000:] + fuzzed.stderr
