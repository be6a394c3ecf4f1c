"""Whole studies, through the broker."""

import json

import pandas as pd
import pytest
import sqlalchemy as sa

from nia.contracts.errors import InputError
from nia.infra.schema import jobs
from nia.infra.store import configured_store

RECALLS = 'topics.about = "product recalls"\nsentiment.keep = "negative"\n'


def counts(result):
    return {step.name: step.count for step in result.summary.funnel}


def test_a_notebook_shows_the_finding_the_curve_and_the_windows(study):
    result = study('name = "<b>"\ntopics.about = "product recalls"')
    shown = result._repr_html_()
    assert result.summary.headline in shown and "<polyline" in shown and "<style" not in shown
    assert f"<td>{result.windows['mcar'][1]:+.2%}</td>" in shown


def test_a_rerun_with_other_windows_recomputes_no_topic_mention_or_sentiment(study):
    first = study(RECALLS)
    second = study(RECALLS + "impact.windows = [[0, 1]]")
    latest = sa.select(sa.func.max(jobs.c.run)).scalar_subquery()
    tasks = {
        task.split(".")[1]
        for task in configured_store().values(sa.select(jobs.c.task).where(jobs.c.run == latest))
    }
    assert tasks.isdisjoint(
        {"ReadNewsFile", "FitTopics", "MatchAbout", "LinkArticles", "ScoreArticles"}
    )
    assert second.windows[["start", "end"]].values.tolist() == [[0, 1]]
    assert second.files["mentions.csv"] == first.files["mentions.csv"]


def test_the_order_of_the_rows_changes_nothing(study, generated):
    shuffled = pd.read_csv(generated / "news.csv").sample(frac=1, random_state=0)
    one, other = (
        study(RECALLS),
        study(RECALLS, news=shuffled.assign(source="again").to_csv(index=False)),
    )
    for name in ("topics.csv", "windows.csv", "events.csv"):
        assert one.files[name] == other.files[name]


def test_filters_repeats_and_bad_rows_are_all_counted(study):
    news = """id,published,title,body,category
a,2023-03-14 09:00,Alderquist Motors is fined,<p>R&amp;D</p>,Legal
b,2023-03-15 09:00,ALDERQUIST  MOTORS is fined,R&D,legal
c,2023-09-14 09:00,Alderquist Motors is fined,R&D,Markets|Legal
d,2023-12-31 23:30,Bexmoor Foods is sued,,Legal
e,2024-01-01 00:30,Bexmoor Foods is sued again,,Legal
f,2023-05-02,Corvanta Devices wins,,Sport
g,last week,Corvanta Devices loses,,Legal
h,2023-05-02,,,Legal
"""
    result = study('news.to = 2023-12-31\nnews.category = "legal"', news=news)
    assert [counts(result)[step] for step in ("read", "readable", "in_scope", "distinct")] == [
        8,
        6,
        4,
        3,
    ]
    assert result.articles["id"].tolist() == ["a", "c", "d"]
    assert result.events["day0"].tolist() == ["2023-03-14", "2023-09-14", "2024-01-02"]
    reasons = result.set_aside.set_index("row")["reason"]
    assert reasons[3] == "repeats a" and "'last week'" in reasons[8] and "neither" in reasons[9]


def test_ids_select_whole_topics(study):
    everything = study("[topics]")
    assert everything.articles["selected"].all()
    result = study("topics.ids = [0, 2]")
    assert (result.articles["selected"] == everything.articles["topic"].isin([0, 2])).all()
    assert result.topics.query("selected")["topic"].tolist() == [0, 2]
    with pytest.raises(InputError, match="no topic 999"):
        study("topics.ids = [999]")


def test_match_all_makes_each_article_an_event_for_every_ticker(study):
    result = study(RECALLS + 'entities.match = "all"\nentities.tickers = ["ALDE", "BEXM"]')
    assert counts(result)["pairs"] == 2 * counts(result)["on_topic"] == 240
    assert (result.mentions.groupby("article_id")["sentiment"].nunique() == 1).all()


@pytest.mark.parametrize("threshold", ["mean", -0.5])
def test_a_threshold_takes_the_place_of_the_label(study, threshold):
    result = study(f'sentiment = {{ keep = "negative", threshold = {json.dumps(threshold)} }}')
    tone = result.mentions["sentiment"]
    assert (
        0 < len(result.events) == (tone < (tone.mean() if threshold == "mean" else threshold)).sum()
    )


def test_a_study_that_keeps_nothing_says_where_it_ran_dry(study):
    result = study('topics.about = "medieval poetry"\nsentiment.keep = "negative"')
    assert result.summary.headline == "No events to measure" and "poetry" in result.summary.finding
    assert result.windows["n"].tolist() == [0] * 9 and result.cars.empty


def test_twenty_articles_are_enough_to_run(study, generated):
    news = pd.read_csv(generated / "news.csv").head(20)
    result = study(RECALLS, news=news.to_csv(index=False))
    assert result.articles["selected"].tolist() == news["title"].str.contains("recall").tolist()


def test_an_input_is_never_overwritten(study, tmp_path):
    with pytest.raises(InputError, match="overwrite the input"):
        study(out=tmp_path, events="ticker,date\nALDE,2023-03-14")


def test_a_headline_that_recurs_is_dropped_only_near_one_that_was_kept(study):
    rows = "".join(f"-x{day},2023-03-{day},Bexmoor Foods is sued\n" for day in (10, 14, 18, 22))
    assert study(news="id,date,title\n" + rows).articles["id"].tolist() == ["-x10", "-x18"]
