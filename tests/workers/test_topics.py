import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import homogeneity_score

from nia.infra.artefacts import Artefacts
from nia.workers.text.encoder import encoder
from nia.workers.text.terms import count_terms
from nia.workers.topics import about, fast
from nia.workers.topics.model import TopicModel
from nia.workers.topics.words import describe

KINDS = {
    "recall": "recall",
    "office": "office",
    "earnings": "reported",
    "dividend": "dividend",
    "conference": "conference",
    "contract": "won a",
}


def counted(news):
    return count_terms([(news["title"].tolist(), news["body"].tolist())])


@pytest.fixture(scope="module")
def news(generated):
    news = pd.read_csv(generated / "news.csv")
    text = news["title"] + news["body"]
    return news.assign(
        kind=np.select([text.str.contains(word) for word in KINDS.values()], list(KINDS), "")
    )


def test_terms_keep_their_ampersands_and_their_usual_case():
    counts = count_terms(
        [(["Apple's rating"], ["The S&P rated Apple, (U.S.) 5 times."]), (["rating"], [""])]
    )
    assert counts.spellings == ["Apple", "rated", "rating", "S&P", "times", "U.S"]
    assert counts.title.toarray().tolist() == [[1, 0, 1, 0, 0, 0], [0, 0, 1, 0, 0, 0]]


def test_topics_keep_the_planted_kinds_apart(news):
    counts = counted(news)
    model = fast.fit(counts)
    topics = model.assign(counts)
    assert homogeneity_score(news["kind"], topics) > 0.95
    table = describe(counts, topics, model.centroids.shape[0]).set_index("topic")
    assert "ividend" in table.loc[topics[news["title"].str.contains("declares")][0], "label"]
    assert table["size"].sum() == len(news)


def test_an_article_gets_one_topic_alone_in_a_batch_and_after_a_reload(data, tmp_path):
    real = pd.read_parquet(data / "news/reuters_2009.parquet").head(2000)
    counts = counted(real)
    model, artefacts = fast.fit(counts), Artefacts(tmp_path)
    reloaded = TopicModel.from_arrays(artefacts.get_arrays(artefacts.put_arrays(model.to_arrays())))
    together = model.assign(counts)
    alone = [reloaded.assign(counted(real.iloc[[at]]))[0] for at in range(0, 2000, 10)]
    assert alone == together[::10].tolist()
    assert (fast.fit(counted(real)).assign(counts) == together).all()


WORDS = st.lists(
    st.sampled_from(["bank", "Sued", "fine", "the", "42", "oil", "é"]), max_size=5
).map(" ".join)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=25))
def test_no_small_corpus_crashes_and_twins_share_a_topic(articles):
    titles, bodies = map(list, zip(*articles, articles[0], strict=True))
    counts = count_terms([(titles, bodies)])
    model = fast.fit(counts)
    topics = model.assign(counts)
    assert topics[0] == topics[-1]
    assert describe(counts, topics, model.centroids.shape[0])["size"].sum() == len(titles)
    scores, _ = about.match("bank fines", counts, titles, lambda texts: encoder()(texts, 32))
    assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize("size", [20, 720])
@pytest.mark.parametrize(
    ("phrase", "kind"),
    [("product recalls", "recall"), ("dividends", "dividend"), ("medieval poetry", None)],
)
def test_about_finds_its_own_cut_off(news, size, phrase, kind):
    news = news.head(size)
    scores, _ = about.match(
        phrase, counted(news), news["title"].tolist(), lambda texts: encoder()(texts, 32)
    )
    assert ((scores >= about.CUT_OFF) == (news["kind"] == kind)).all()
