"""Exposure to a theme."""

import math
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from nia.contracts.errors import InputError
from nia.contracts.exposure import Building
from nia.infra.dictionaries import BUILT_IN
from nia.workers.exposure import from_libraries, from_seeds, measures
from nia.workers.exposure.counting import TermCounter
from nia.workers.exposure.dictionary import read_dictionary, written
from nia.workers.exposure.panel import pooled, scored
from nia.workers.text.words import words_of

TONES = {"good": 1, "strong": 1, "bad": -1}
# Sentences of 7, 3, 12 and 5 words: 27 words, and 26 bigrams.
CALL = (
    "A carbon tax is a bad risk. Flooding hit us. "
    "We see good and strong demand for solar power in every state. The drought may last long."
)


def dictionary(text, name="terms.txt"):
    return read_dictionary(name, text if isinstance(text, bytes) else text.encode())


def panel(measure, terms, *texts):
    """A row for each text."""
    terms, preset = dictionary(terms), measures.PRESETS[measure]
    tally = TermCounter(terms.terms, lambda word: TONES.get(word, 0))(
        [("", text) for text in texts]
    )
    owners = pd.DataFrame({"document": range(len(texts))})
    return pooled(owners, scored(preset, terms, lambda: [tally]).sums, ["document"])


TERMS = "carbon tax, 0.5\nflooding, 0.25\nsolar power, 2\ndrought, 4"


def test_share_and_andreicovici_by_hand():
    assert panel("share", TERMS, CALL)["exposure"][0] == pytest.approx(4 / 27)
    assert panel("andreicovici", TERMS, CALL)["exposure"][0] == pytest.approx(4 / 26)


def test_hassan_by_hand():
    """Risk is word 7. Solar power starts at word 18, which is one too far."""
    assert panel("hassan", TERMS, CALL)["exposure"][0] == pytest.approx((0.5 + 0.25) / 26)
    nearer = CALL.replace("We see", "See")
    assert panel("hassan", TERMS, nearer)["exposure"][0] == pytest.approx((0.5 + 0.25 + 2) / 25)


def test_flynn_and_sastry_by_hand():
    found = panel("flynn-sastry", TERMS, CALL, "Drought, drought and flooding.", "The drought.")
    expected = (2 * math.log(3) + math.log(3 / 2)) / 27, math.log(3 / 2) / 4, 0
    assert found["exposure"].tolist() == pytest.approx(expected)


def test_sautner_by_hand():
    terms = "[regulatory]\ncarbon tax\n[physical]\nflooding\ndrought\n[opportunity]\nsolar power"
    row = panel("sautner", terms, CALL).iloc[0] * 26
    expected = {"exposure": 4, "risk": 1, "positive": 2, "negative": 1, "sentiment": 1}
    expected |= {"exposure_physical": 2, "risk_physical": 0, "sentiment_physical": 0}
    expected |= {"risk_regulatory": 1, "sentiment_regulatory": -1, "sentiment_opportunity": 2}
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_li_by_hand():
    """The flooding is a sentence from the risk, and the drought three."""
    terms = "[acute]\nflooding\n[chronic]\ndrought\n[transition]\ncarbon tax\nsolar power"
    row = panel("li", terms, CALL).iloc[0] * 26
    expected = {"exposure": 3, "exposure_acute": 1, "exposure_chronic": 0, "exposure_transition": 2}
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    with pytest.raises(InputError, match=r"\[acute\]"):
        measures.check(measures.PRESETS["li"], dictionary(TERMS))


def test_nothing_reaches_across_a_sentence_or_a_document():
    found = panel(
        "hassan", TERMS, "It is a risk", "Flooding came", "Risk is carbon. Tax is due", ""
    )
    assert found["exposure"].tolist()[:3] == [0, 0, 0] and np.isnan(found["exposure"][3])


def test_words_are_read_as_people_write_them():
    found = words_of(
        ["The U.S. bank’s S&P-linked NESTLÉ", "", "CO2 (don't) cost $1,000.50/tonne—risk.Next"]
    )
    assert list(map(" ".join, found)) == [
        "the u.s bank s&p linked nestlé",
        "",
        "co2 don't cost 1,000.50 tonne risk next",
    ]


@given(st.lists(st.text(), min_size=1, max_size=4))
def test_a_text_is_counted_alike_alone_and_after_any_others(others):
    count = TermCounter(dictionary(TERMS).terms, lambda word: TONES.get(word, 0))
    alone, among = count([("", CALL)]), count([(text, text) for text in others] + [("", CALL)])
    assert (
        among.hits.tail(4).iloc[:, 1:].to_numpy().tolist()
        == alone.hits.iloc[:, 1:].to_numpy().tolist()
    )
    assert set(alone.passages["passage"]) == {CALL} <= set(among.passages["passage"])


phrases = st.lists(st.sampled_from(["aa", "bb", "cc"]), max_size=12).map(" ".join)


@given(
    st.lists(phrases, min_size=1, max_size=5), st.sets(phrases.filter(bool), min_size=1, max_size=6)
)
def test_counts_are_scikit_learns(texts, terms):
    expected = CountVectorizer(vocabulary=sorted(terms), ngram_range=(1, 12)).transform(texts)
    hits, found = (
        TermCounter(sorted(terms))([("", t) for t in texts]).hits,
        np.zeros(expected.shape),
    )
    found[hits["document"], hits["term"]] = hits["count"]
    assert (found == expected.toarray()).all()


@pytest.mark.parametrize(
    "saved",
    [
        b"carbon tax\t0.5\nflood\n",
        b"\xef\xbb\xbf# mine\r\n\r\n  Carbon-Tax ; 0,5\r\nFLOOD;\r\n",
        b'"carbon tax",0.5\nflood  # the river\nflood\n',
        b"1. carbon tax 0.5\n2. flood 1\n",
        b"My terms\n\nWeight;Term\n0,5;carbon tax\n;flood\n",
        "carbon tax\t0.5\r\nflood".encode("utf-16"),
    ],
)
def test_a_dictionary_reads_the_same_however_it_was_saved(saved):
    assert dictionary(saved).themes == {"": {"carbon tax": 0.5, "flood": 1}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("flood*", "wildcard"),
        ("a\nflood, storm", "line 2.*line of its own"),
        ("# no", "a term a line"),
    ],
)
def test_a_mistake_in_a_dictionary_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        dictionary(text)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_written_dictionary_reads_back_whole(name):
    themes = dictionary(BUILT_IN[name].read_bytes()).themes
    assert dictionary(written(themes, "A note.")).themes == themes


def texts(*bodies):
    return [("", body) for body in bodies]


def test_a_term_is_not_taken_for_a_header():
    assert dictionary("loan\nterms\nword\t2").terms == ["loan", "terms", "word"]
    assert dictionary(written({"": {"terms": 1, "phrase": 2}}, "A note.")).terms == [
        "terms",
        "phrase",
    ]
    assert dictionary("Terms\nPhysical:\nﬂood\xading").themes == {"physical": {"flooding": 1}}


def test_tfidf_by_class_by_hand():
    found = from_libraries.tfidf(
        texts("vote vote senate price", "goal price", "rain goal"),
        list("abc"),
        Building(way="tfidf", words=1),
    )
    assert found["a"] == pytest.approx(
        {"vote": math.log(3) / 2, "senate": math.log(3) / 4, "price": math.log(1.5) / 4}
    )


def test_shared_keeps_what_tops_every_book_and_is_rare_in_the_corpus():
    books = (
        texts("inflation inflation firm firm firm keynes"),
        texts("inflation firm firm wages wages"),
    )
    corpus = texts("firm inflation", "firm wages", "firm keynes")
    found = from_libraries.shared(books, corpus, Building(way="shared", top=2, words=1))
    assert found == {"": {"inflation": 1}}


def test_difference_drops_the_other_library_and_boilerplate():
    library = texts("Fair value. Fair value. Balance sheet. Good morning. Deferred tax.")
    corpus = texts(*["The balance sheet."] * 10, "Fair value.")
    how = Building(way="difference", words=2)
    found = from_libraries.difference(library, texts("Good morning!"), corpus, how)
    assert found == {"": {"fair value": 2 / 5, "deferred tax": 1 / 5}}


@pytest.mark.parametrize("way", ["discovery", "neighbours"])
def test_seeds_find_the_rest_of_a_planted_theme(way):
    chance = random.Random(0)
    themes = [[f"{theme}{letter}" for letter in "abcdefghijkl"] for theme in ("x", "y", "z", "w")]
    corpus = texts(*(" ".join(chance.sample(chance.choice(themes), 4)) for _ in range(3000)))
    found = getattr(from_seeds, way)(
        dictionary("xa\nxb"), corpus, Building(way=way, top=10, words=1)
    )
    assert set(found[""]) == set(themes[0])
    with pytest.raises(InputError, match="seed"):
        getattr(from_seeds, way)(dictionary("unheard"), corpus, Building(way=way))
