from itertools import product, repeat

import numpy as np
import pandas as pd
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import homogeneity_score

from nia.contracts.errors import InputError
from nia.contracts.topics import Method
from nia.infra.artefacts import Artefacts
from nia.workers.text.encoder import encoder
from nia.workers.text.terms import count_terms, terms_of
from nia.workers.topics import about, coherence
from nia.workers.topics.embeddings import embed, embedder, text_of
from nia.workers.topics.fitting import fit_model
from nia.workers.topics.model import TopicModel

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


SEEDS = {"Payouts": ["dividends"], "Defects": ["recall", "faulty"]}
METHODS = [
    Method(),
    Method(view="kinds"),
    Method(method="lda", count=12),
    Method(method="lda", count=12, engine="sklearn", passes=3),
    Method(method="nmf", count=12, view="kinds"),
    Method(seeds=SEEDS),
    Method(method="bertopic", view="kinds", diversity=0.3),
    Method(method="top2vec", view="kinds", min_size=10),
]


def fitted(news, method):
    def embeddings():
        texts = list(map(text_of, news["title"], news["body"], repeat(method.view)))
        return embed(texts, embedder(None), 48)

    return fit_model(counted(news), method, embeddings, lambda texts: embedder(None).encode(texts))


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_a_method_keeps_the_planted_kinds_apart_and_gives_the_same_twice(news, method, tmp_path):
    model, topics, table = fitted(news, method)
    assert homogeneity_score(news["kind"], topics) > (0.6 if method.engine == "sklearn" else 0.8)
    dividends = pd.Series(topics[news["kind"] == "dividend"]).mode()[0]
    assert {"cents", "dividend"} & set(table.set_index("topic")["words"][dividends].split(", "))
    assert table["size"].sum() == len(news)
    again = fitted(news, method)
    assert (again[1] == topics).all() and again[2].equals(table)
    assert_served_alike(model, news, topics, tmp_path)


def assert_served_alike(model, news, together, folder):
    artefacts = Artefacts(folder)
    reloaded = TopicModel.from_arrays(artefacts.get_arrays(artefacts.put_arrays(model.to_arrays())))
    alone = [reloaded.assign(counted(news.iloc[[at]]))[0] for at in range(0, len(news), 20)]
    assert alone == together[::20].tolist()


@pytest.mark.parametrize("method", METHODS[:3], ids=str)
def test_a_real_article_gets_one_topic_alone_in_a_batch_and_after_a_reload(data, method, tmp_path):
    real = pd.read_parquet(data / "news/reuters_2009.parquet").head(2000)
    model, topics, _ = fitted(real, method)
    assert_served_alike(model, real, topics, tmp_path)


@pytest.mark.parametrize("method", [*METHODS[2:5], *METHODS[6:]], ids=str)
def test_a_corpus_that_is_too_small_is_refused_with_the_size_that_it_needs(news, method):
    with pytest.raises(InputError, match=r"Too little news for .* needs \d+ articles"):
        fitted(news.head(12), method)


def test_kinds_join_what_stories_keep_apart_by_company():
    said = {"recall": "recalls faulty goods over a defect", "suit": "is sued in court for fraud"}
    firms = {"Alder": "Ames, Aro and Ash", "Bex": "Bo, Birch and Bay", "Corv": "Cy, Cole and Cobb"}
    rows = [
        (kind, firm, f"{firm} {what}", f"{firm} chiefs {people} of {firm}ton. " * 9 + f"w{n % 7}")
        for n, ((kind, what), (firm, people)) in enumerate(
            [*product(said.items(), firms.items())] * 15
        )
    ]
    news = pd.DataFrame(rows, columns=["kind", "firm", "title", "body"])
    stories, (_, kinds, table) = fitted(news, Method())[1], fitted(news, Method(view="kinds"))
    assert (
        homogeneity_score(news["firm"], stories)
        > 0.99
        > 0.2
        > homogeneity_score(news["firm"], kinds)
    )
    assert homogeneity_score(news["kind"], kinds) > 0.99
    assert not table["label"].str.contains("Alder|Bex|Corv").any()


def test_seeded_topics_come_first_under_their_names(news):
    _, topics, table = fitted(news, Method(seeds=SEEDS))
    assert table["label"][1:3].tolist() == list(SEEDS)
    assert (
        set(news["kind"][topics == 0]) == {"dividend"}
        and (topics[news["kind"] == "recall"] == 1).all()
    )
    with pytest.raises(InputError, match="does not use the words of 'Verse'"):
        fitted(news, Method(seeds={"Verse": "sonnet"}))


def test_lda_finds_the_proportions_of_an_article_that_is_half_one_thing(news):
    model, _, table = fitted(news, Method(method="lda", count=6))
    halves = news[news["kind"].isin(["recall", "dividend"])].groupby("kind").head(1)
    mixed = halves[["title", "body"]].agg(" ".join).to_frame().T
    shares = model.shares(model.space.vectors(counted(mixed)))[0]
    assert shares.sum() == pytest.approx(1)
    assert (shares[model.assign(counted(halves))] > 0.25).all() and len(table) == 7


def test_a_long_article_is_read_to_its_end_unless_told_otherwise():
    start, model = "The company held its yearly meeting in the spring. " * 30, embedder(None)
    texts = [start + "It recalled cars whose brakes fail. " * 60, start, "cars are recalled", ""]
    whole, cut = embed(texts, model, None), embed(texts, model, 256)
    assert whole[0] @ whole[2] > 0.4 > 0.2 > cut[0] @ cut[2] and cut[0] @ cut[1] > 0.999


@given(
    st.lists(
        st.lists(st.sampled_from([f"w{n}" for n in range(9)] + ["x"] * 60), max_size=260),
        max_size=5,
    ),
    st.permutations([f"w{n}" for n in range(9)]),
)
@settings(max_examples=25)
def test_coherence_equals_gensims(texts, words):
    texts = [[term * 2 for term in text] for text in (*texts, words, [])]
    words = [word * 2 for word in words]
    topics, dictionary = [words[:5], words[4:]], Dictionary(texts)
    ours = coherence.scores(topics, coherence.in_order(list(map(" ".join, texts))))
    for name, measure in {"c_v": {}, "u_mass": {}, "c_npmi": {"window_size": 999}}.items():
        theirs = CoherenceModel(
            None, topics, texts, None, dictionary, coherence=name, processes=1, **measure
        )
        assert ours[name.replace("c_n", "n")] == pytest.approx(theirs.get_coherence(), abs=1e-6)
    assert ours["diversity"] == 0.9


def test_c_v_of_real_topics_equals_gensims(data):
    real = pd.read_parquet(data / "news/reuters_2009.parquet").head(300)
    topics = fitted(real, Method())[2]["words"][1:].str.split(", ").tolist()
    texts = (real["title"] + " " + real["body"]).tolist()
    terms = [[t.lower() for word in text.split() for t in terms_of(word)] for text in texts]
    theirs = CoherenceModel(topics=topics, texts=terms, dictionary=Dictionary(terms), processes=1)
    assert coherence.c_v(topics, coherence.in_order(texts)) == pytest.approx(
        theirs.get_coherence(), abs=1e-6
    )


WORDS = st.lists(
    st.sampled_from(["bank", "Sued", "fine", "the", "42", "oil", "é"]), max_size=5
).map(" ".join)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=25))
def test_no_small_corpus_crashes_and_twins_share_a_topic(articles):
    titles, bodies = map(list, zip(*articles, articles[0], strict=True))
    counts = count_terms([(titles, bodies)])
    for view in ("stories", "kinds"):
        _, topics, table = fit_model(counts, Method(view=view), None, None)
        assert topics[0] == topics[-1] and table["size"].sum() == len(titles)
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
