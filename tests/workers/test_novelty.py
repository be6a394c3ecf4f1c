from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nia.workers.entities.novelty import WINDOW, against, in_turn

MEETING = "Regulators to meet {} over brake fault in Zorvan trucks"
RECALL = "{} fined and sued over brake fault in Zorvan trucks"
OTHER = "{} profit plunges on weak demand for cement"
DAY = 86_400


def story(title, time=0):
    start = title.index("{}")
    return SimpleNamespace(
        title=title.format("Norvexa"), opening="", time=time, spans=[(start, start + 7)]
    )


def test_a_follow_up_is_not_novel_and_other_news_of_the_company_is():
    told = [
        story(MEETING),
        story(OTHER, DAY),
        story(RECALL, 2 * DAY),
        story(RECALL, 3 * DAY + WINDOW),
    ]
    first, other, again, much_later = in_turn(told)
    assert first == other == much_later == (100, None)
    assert again.novelty < 50 and again.follows == 0


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("{} names new CFO", "{} CFO charged with fraud"),
        ("{} rises after strong iPhone sales", "{} sued over iPhone sales"),
        ("{} wins patent case", "{} loses patent case"),
    ],
)
def test_a_word_or_two_in_common_make_no_follow_up(first, later):
    assert against(story(later), [story(first)]).novelty >= 50


def test_results_do_not_follow_their_preview():
    results = story("{} posts second-quarter cement profit")
    assert against(results, [story("{} to report second-quarter cement profit")]).novelty == 100
    assert against(results, [story("{} books second-quarter cement profit")]).novelty < 50


@given(
    st.lists(
        st.tuples(st.integers(0, 20 * DAY), st.sampled_from([MEETING, RECALL, OTHER])), min_size=1
    )
)
def test_later_stories_change_no_earlier_novelty(found):
    told = [story(title, time) for time, title in sorted(found)]
    assert list(in_turn(told))[:-1] == list(in_turn(told[:-1]))


@pytest.fixture
def chained(study, generated):
    name = pd.read_csv(generated / "companies.csv")["name"][0]
    day = pd.read_csv(generated / "prices.csv").iloc[:, 0:2].filter(regex="(?i)date").iloc[-100, 0]
    monday = pd.Timestamp(day).to_period("W").start_time

    def run(text, *stories):
        rows = [(f"s{d}", f"{monday + timedelta(d):%F} 10:00", t.format(name)) for d, t in stories]
        news = pd.DataFrame(rows, columns=["id", "published", "title"]).to_csv(index=False)
        result = study(
            f'sentiment = {{ keep = "negative", model = "lexicon" }}\nimpact.min_gap = 0\n{text}',
            news=news,
        )
        events = result.events.set_index("article_id")
        return events.assign(day=(pd.to_datetime(events["day0"]) - monday).dt.days), result

    return run


MEETING_IS_NEUTRAL = (1, MEETING.replace("fault", "pads")), (3, RECALL.replace("fault", "pads"))


def test_an_event_is_dated_by_the_first_story_whatever_its_tone(chained):
    events, result = chained("", *MEETING_IS_NEUTRAL)
    assert events[["day", "status", "first_story"]].to_dict("index") == {
        "s3": {"day": 1, "status": "used", "first_story": "s1"}
    }
    assert result.mentions["label"].tolist() == ["neutral", "negative"]
    assert result.mentions["why"].str.endswith("in the headline").all()
    assert chained("entities.min_novelty = 0", *MEETING_IS_NEUTRAL)[0]["day"].tolist() == [3]


def test_a_chain_is_one_event_and_dates_nothing_far_back(chained):
    events, result = chained("", *((day, RECALL + "!" * day) for day in (1, 3, 7, 10)), (2, OTHER))
    assert events["reason"].fillna("").str.partition(":")[0].to_dict() == {
        "s1": "", "s3": "merged", "s7": "merged", "s2": "", "s10": "follow-up",
    }  # fmt: skip
    counts = {step.name: step.count for step in result.summary.funnel}
    assert (counts["toned"], counts["fresh"], counts["merged"]) == (5, 4, 2)


def test_point_in_time_a_later_story_makes_no_earlier_event(chained):
    events, _ = chained("point_in_time = true", *MEETING_IS_NEUTRAL)
    assert events["reason"].str.startswith("follow-up").tolist() == [True]


def pushed(id, days, title):
    time = datetime(2020, 3, 2, tzinfo=UTC) + timedelta(days)
    return {"id": id, "published": time, "title": title.format("Caterpillar Inc")}


def test_a_live_story_says_which_it_follows(bench):
    bench.push(pushed("elsewhere", 0, OTHER), to="other")
    for article in (pushed("a", 0, MEETING), pushed("b", 1, RECALL), pushed("c", 2, OTHER)):
        bench.push(article)
        bench.work()
    bench.push(pushed("c", 2, OTHER + " again"))
    bench.work()
    told = [(a.id, a.mentions[0].follows, a.mentions[0].novelty < 50) for a in bench.announced()]
    assert told[1:] == [
        ("a", None, False),
        ("b", "a", True),
        ("c", None, False),
        ("c", None, False),
    ]


def test_novelty_does_not_depend_on_the_order_of_an_imported_file(bench, tmp_path):
    filler = [pushed(f"f{at}", 1, f"Weather report {at}") for at in range(450)]
    pd.DataFrame([pushed("b", 1, RECALL), *filler, pushed("a", 0, MEETING)]).to_csv(
        tmp_path / "n.csv"
    )
    bench.load(tmp_path / "n.csv")
    assert {a.id: a.mentions[0].follows for a in bench.announced() if a.mentions} == {
        "a": None,
        "b": "a",
    }
