"""A collection's articles through the real handlers, on both databases."""

import random
from datetime import timedelta

import pandas as pd
import pytest

from nia.contracts.errors import InputError, RunError
from nia.contracts.messages import Announce, LinkArticles, SampleCollection
from nia.contracts.requests import StudyRequest
from nia.contracts.study import Study
from nia.infra import announcements, ledger, monitor
from nia.infra.artefacts import Artefacts
from nia.infra.database import Database, now
from nia.infra.store import Store
from nia.producers.client import request_for
from nia.producers.uploads import upload
from nia.workers.sentiment.tasks import articles as sentiment
from nia.workers.topics import fitting

APPLE = {"id": "a", "published": "2011-01-03T09:30:00-05:00", "title": "Apple Inc shares plunge"}
CORRECTED = APPLE | {"title": "Apple Inc shares soar"}


@pytest.fixture(scope="module")
def news(generated):
    frame = pd.read_csv(generated / "news.csv")
    times = pd.to_datetime(frame["published"]).dt.tz_localize("America/New_York")
    return frame.assign(published=times.map(pd.Timestamp.isoformat)).to_dict("records")


@pytest.fixture
def profile(bench, generated):
    def with_sections(**sections):
        study = {"news": {"collection": "wire"}, "entities": {"companies": "companies.csv"}}
        companies = upload(generated / "companies.csv", "companies.csv", bench.store.artefacts)
        return StudyRequest(study=Study(**study | sections), companies=companies)

    return with_sections


def held(bench, time=None):
    pages = announcements.known(bench.store.database, "wire", time or now())
    return {article.id: article for page in pages for article in page}


def said(bench):
    return [(a.sequence, a.id, a.kind, a.revision) for a in bench.announced()]


def test_an_article_is_enriched_before_there_is_a_topic_model(bench):
    assert bench.push(APPLE) == ["new"]
    assert not held(bench)["a"].enriched
    bench.work()
    (article,) = bench.announced()
    assert (article.kind, article.topic, article.label) == ("live", None, "negative")
    assert [(m.ticker, m.label) for m in article.mentions] == [("AAPL", "negative")]
    assert held(bench) == {"a": article}


def test_repeats_corrections_and_deletions(bench):
    in_utc = APPLE | {"published": "2011-01-03T14:30:00Z", "title": " Apple Inc  shares plunge"}
    fates, times = [], []
    for change in (APPLE, in_utc, CORRECTED, APPLE, "a", "a", "never", CORRECTED):
        fates += bench.push(change)
        bench.work()
        times.append(now())
    assert fates == [
        *("new", "repeat", "correction", "correction", "retraction", "repeat", None, "correction")
    ]
    kinds = "live", "correction", "correction", "retraction", "correction"
    assert said(bench) == [(n, "a", kind, n) for n, kind in enumerate(kinds, 1)]
    labels = [getattr(held(bench, time).get("a"), "label", None) for time in times]
    assert labels == [*["negative"] * 2, "positive", "negative", *[None] * 3, "positive"]


def test_as_of_shows_no_result_from_later(bench):
    before = now()
    bench.push(APPLE)
    stored = now()
    bench.work()
    assert held(bench, before) == {}
    assert (held(bench, stored)["a"].enriched, held(bench, stored)["a"].mentions) == (False, [])


def test_a_batch_that_is_delivered_again_changes_nothing(bench):
    assert bench.push(APPLE, CORRECTED) == ["new", "correction"]
    assert bench.push(APPLE, CORRECTED) == ["repeat", "repeat"]
    assert bench.push(APPLE, CORRECTED, APPLE | {"body": "More"}) == ["repeat"] * 2 + ["correction"]
    bench.work()
    assert said(bench) == [
        (1, "a", "live", 1),
        (2, "a", "correction", 2),
        (3, "a", "correction", 3),
    ]


def test_an_original_that_its_correction_overtakes_does_not_get_the_last_word(bench):
    bench.push(APPLE)
    slow = bench.store.ledger.claim(*bench.waiting.pop())
    bench.push(CORRECTED)
    bench.work()
    bench.publish(bench.store.ledger.fail(slow.job, "", "slow"))
    bench.work()
    assert said(bench) == [(1, "a", "correction", 2)]


@pytest.mark.parametrize("seed", range(3))
def test_a_consumer_ends_with_the_last_word_on_each_article_in_any_order_of_work(bench, seed):
    chance, truth = random.Random(seed), {}
    bench.push(APPLE | {"id": "0"})
    for _ in range(40):
        id, title = chance.choice("0123"), chance.choice(["Up", "Down", "Flat", None])
        bench.push(APPLE | {"id": id, "title": title} if title else id)
        truth[id] = title
        for _ in range(chance.randrange(4)):
            if bench.waiting:
                bench.step(chance.randrange(len(bench.waiting)))
    bench.work()
    heard = {a.id: None if a.kind == "retraction" else a.title for a in bench.announced()}
    alive = {id: title for id, title in truth.items() if title}
    assert {id: title for id, title in heard.items() if title} == alive
    assert {id: article.title for id, article in held(bench).items()} == alive
    assert monitor.status(bench.store.database).collections["wire"].articles == len(alive)


def test_batches_form_while_a_stage_is_busy(bench, monkeypatch):
    monkeypatch.setattr(ledger, "LIVE_BATCH", 4)
    for n in range(10):
        bench.push(APPLE | {"id": n})
    assert [type(message) for _, message in bench.waiting] == [LinkArticles] * 3
    assert monitor.status(bench.store.database).backlog == 10
    bench.work()
    assert sorted(held(bench)) == list("0123456789") and len(said(bench)) == 10


def test_one_article_in_two_collections_is_announced_in_each(bench):
    assert bench.push(APPLE) == bench.push(APPLE, to="other") == ["new"]
    bench.work()
    assert sorted(article.collection for article in bench.announced()) == ["other", "wire"]


def test_the_first_model_comes_with_enough_news_and_earlier_articles_catch_up(bench, news, profile):
    bench.load(profile=profile(live={"fit_after": 100}))
    bench.push(*news[:99])
    bench.work()
    assert {article.topic for article in bench.announced()} == {None}
    bench.push(news[99])
    while not isinstance(bench.waiting[0].message, SampleCollection):
        bench.step()
    bench.push(news[100])  # sets out with no model, and arrives when there is one
    while not isinstance(bench.waiting[-1].message, Announce):
        bench.step(-1)
    late = bench.waiting.pop()
    bench.work()
    bench.publish([late])
    bench.work()
    assert all(article.topic is not None for article in held(bench).values())
    kinds = pd.Series([article.kind for article in bench.announced()]).value_counts()
    assert kinds.to_dict() == {"live": 101, "backfill": 100}


def test_the_stream_an_import_and_a_study_agree(bench, news, profile, generated, tmp_path):
    def results():
        return {
            id: (a.topic, a.sentiment, [(m.ticker, m.relevance, m.sentiment) for m in a.mentions])
            for id, a in held(bench).items()
        }

    def elsewhere(name):
        (tmp_path / name).mkdir()
        bench.store = Store(Database(tmp_path / name), Artefacts(tmp_path / name))
        bench.intake.database = bench.store.database

    bench.load(profile=profile(live={"fit_after": len(news)}))
    for start in range(0, len(news), 97):
        bench.push(*news[start : start + 97])
        bench.work()
    streamed = results()
    elsewhere("imported")
    bench.load(generated / "news.csv", profile=profile())
    assert len(streamed) == 720 and results() == streamed
    assert {article.kind for article in bench.announced()} == {"backfill"}
    assert bench.push(*news[:3]) == ["repeat"] * 3
    elsewhere("studied")
    study = Study(
        news={"files": "news.csv"},
        entities={"companies": "companies.csv"},
        market={"prices": "prices.csv", "benchmark": "INDEX"},
        topics={},
        sentiment={},
    )
    pins = bench.run(request_for(study, generated / "study.toml", None, bench.store))
    studied = bench.table(pins, "articles.csv").set_index("id")["topic"]
    assert studied.to_dict() == {id: streamed[id][0] for id in studied.index}
    for id, *mention in bench.table(pins, "mentions.csv").iloc[:, :4].itertuples(index=False):
        assert streamed[id][2] == [tuple(mention)]


def test_a_new_profile_announces_only_what_it_changes(bench, news, profile):
    bench.push(APPLE | {"title": "Quiet day"}, news[0])
    bench.work()
    bench.load(profile=profile())
    assert [(a.kind, a.id) for a in bench.announced() if a.mentions] == [
        ("backfill", news[0]["id"])
    ]
    count = len(said(bench))
    bench.load(profile=profile(live={"fit_after": 999}))
    assert len(said(bench)) == count
    bench.load(profile=profile(live={"sentiment": False}))
    assert {article.sentiment for article in held(bench).values()} == {None}


def test_an_import_never_overwrites_another_story_or_a_later_word(bench, tmp_path):
    def load(*rows):
        (tmp_path / "news.csv").write_text("\n".join(["id,published,title", *rows]))
        (page,) = bench.load(tmp_path / "news.csv")
        return page["counts"], [row for _, row, _ in page["set_aside"]]

    first = "1,2011-01-03 10:00,Old", "2,2011-01-03 10:00,Gone", ",2011-01-03,No id", "3,never,Bad"
    assert load(*first) == ({"new": 3}, [5])
    bench.push({"id": "1", "published": "2011-01-03T16:00:00Z", "title": "Mended"}, "2")
    assert load(*first) == ({"repeat": 3}, [5])
    later = "1,2011-01-04 10:00,Other", "2,2011-01-03 12:00,Gone", ",2011-01-04,No id"
    assert load(*later) == ({"renamed": 1, "new": 1}, [3])
    assert load(*later) == ({"repeat": 2}, [3])
    assert load("1,2011-01-03 11:00,Stale", f"4,2011-01-03,&#{'9' * 5000};") == ({}, [2, 3])
    assert load("1.0,2011-01-03 15:00,MENDED", ",2011-01-04,No id") == (
        {"correction": 1, "repeat": 1},
        [],
    )
    assert load("1,2011-01-03 09:00,MENDED") == ({"correction": 1}, [])  # in its right time zone
    assert sorted(a.title for a in held(bench).values()) == ["MENDED", "No id", "No id", "Other"]


def test_an_export_imports_unchanged_but_a_log_with_deletions_is_refused(bench, tmp_path):
    def save(articles):
        (tmp_path / "a.jsonl").write_text("\n".join(a.model_dump_json() for a in articles))
        return tmp_path / "a.jsonl"

    bench.push(APPLE | {"body": "&lt;b&gt;AT&amp;amp;T&lt;/b&gt;", "tickers": ["T", "BRK.B"]})
    bench.push(APPLE | {"id": "gone"}, "gone")
    bench.work()
    assert held(bench)["a"].body == "AT&T"
    assert bench.load(save(held(bench).values()))[0]["counts"] == {"repeat": 1}
    with pytest.raises(InputError, match="without --after"):
        bench.load(save(bench.announced()))


def test_a_model_fitted_too_early_does_not_stand_in_for_the_first(bench, news, profile):
    bench.load(profile=profile(live={"fit_after": 100}))
    bench.push(*news[:8])
    bench.topics("fit")
    bench.push(*news[8:100])
    bench.work()
    assert len({article.topic for article in held(bench).values()}) > 3


def test_an_import_is_enriched_even_if_its_topic_fit_fails(bench, generated, monkeypatch):
    monkeypatch.setitem(fitting.METHODS, "fast", lambda corpus, method: 1 / 0)
    bench.load(generated / "news.csv")
    assert [article.topic for article in bench.announced()] == [None] * 720


def test_a_fault_that_every_article_meets_does_not_dead_letter_the_feed(bench, monkeypatch):
    monkeypatch.setattr(ledger, "POSTPONED", timedelta(0))
    with monkeypatch.context() as patch:
        patch.setattr(sentiment, "tones", lambda *_: 1 / 0)
        bench.push(*(APPLE | {"id": n} for n in range(20)))
        bench.work()
    assert monitor.status(bench.store.database).dead_letters == ledger.MAX_DEAD_ARTICLES
    bench.publish(bench.store.ledger.sweep(lambda queue: 0))
    bench.work()
    assert len(said(bench)) == 20 - ledger.MAX_DEAD_ARTICLES


def test_only_the_article_at_fault_is_dead_and_a_retry_announces_it(bench, monkeypatch):
    passages = sentiment.passages
    with monkeypatch.context() as patch:
        patch.setattr(sentiment, "passages", lambda t, *a: 1 / 0 if t == "7" else passages(t, *a))
        bench.push(*(APPLE | {"id": n, "title": str(n)} for n in range(12)))
        bench.work()
    assert [id for id, article in held(bench).items() if not article.enriched] == ["7"]
    assert monitor.status(bench.store.database).dead_letters == 1
    bench.publish(bench.store.ledger.retry())
    bench.work()
    assert held(bench)["7"].kind == "live" and len(said(bench)) == 12


def test_a_fault_outside_the_articles_postpones_them(bench, monkeypatch):
    def offline(*_):
        raise RunError("no network")

    monkeypatch.setattr(ledger, "POSTPONED", timedelta(0))
    with monkeypatch.context() as patch:
        patch.setattr(sentiment, "tones", offline)
        bench.push(APPLE)
        for _ in range(2 * ledger.MAX_FAILURES):
            with pytest.raises(RunError):
                bench.work()
            bench.publish(bench.store.ledger.sweep(lambda queue: 0))
    bench.work()
    assert held(bench)["a"].enriched


def test_a_study_reads_a_collection_as_it_stood(bench, news, profile, generated):
    bench.load(profile=profile(live={"fit_after": 50}))
    bench.push(*news[:60])
    bench.work()
    topic = held(bench)[news[0]["id"]].topic
    study = profile(topics={"ids": topic}, market={"prices": "prices.csv", "benchmark": "INDEX"})
    bench.push(news[1]["id"], *news[60:70])
    request = request_for(study.study, generated / "study.toml", None, bench.store)
    bench.push(news[2]["id"], *news[70:90])
    articles = bench.table(bench.run(request), "articles.csv").set_index("id")
    assert set(articles.index) == {article["id"] for article in news[:70]} - {news[1]["id"]}
    same = articles.drop(news[2]["id"])
    assert same["topic"].to_dict() == {id: held(bench)[id].topic for id in same.index}
    assert (articles["selected"] == (articles["topic"] == topic)).all()


def test_a_standing_study_is_refused_topic_ids_that_would_drift(bench, generated):
    study = Study(news={"files": "news.csv"}, topics={"ids": 1})
    with pytest.raises(InputError, match="ids would change"):
        request_for(study, generated / "study.toml", None, bench.store, ongoing=True)


@pytest.mark.parametrize("titles", [["Same"] * 25, [f"{n}" for n in range(25)]])
def test_news_with_nothing_to_cluster_is_enriched_and_gets_a_model_later(
    bench, profile, news, titles
):
    bench.load(profile=profile(live={"fit_after": 20}))
    bench.push(*(APPLE | {"id": n, "title": title} for n, title in enumerate(titles)))
    with pytest.raises(InputError, match="too few articles that are alike"):
        bench.work()
    bench.work()
    assert {(article.enriched, article.topic) for article in held(bench).values()} == {(True, None)}
    bench.push(*news[:100])
    bench.work()
    assert len({article.topic for article in held(bench).values()}) > 3


def test_point_in_time_reads_a_collection_as_it_was_first_told(bench, news, profile, generated):
    bench.push(*news[:2])
    bench.push(news[0] | {"title": "Corrected"}, news[1]["id"])
    bench.work()

    def titles(**option):
        study = profile(market={"prices": "prices.csv", "benchmark": "INDEX"}, **option).study
        pins = bench.run(request_for(study, generated / "study.toml", None, bench.store))
        return bench.table(pins, "articles.csv")["title"].tolist()

    assert titles() == ["Corrected"]
    assert titles(point_in_time=True) == [article["title"] for article in news[:2]]
