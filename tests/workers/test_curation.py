"""A collection's topics over time, through the real handlers."""

import io
from datetime import timedelta
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from nia.contracts.errors import InputError
from nia.contracts.requests import StudyRequest
from nia.contracts.study import News, Study, Topics
from nia.infra import collection
from nia.infra.database import now
from nia.infra.ledger import enqueue
from nia.infra.superseded import forget_superseded
from nia.producers.client import request_for
from nia.producers.uploads import upload
from nia.workers.curation.communities import lay_out
from nia.workers.news import corpus
from nia.workers.topics import tasks

MARKET = {"prices": "prices.csv", "benchmark": "INDEX"}


@pytest.fixture
def wire(bench, generated, tmp_path):
    """The demo's news but for the recalls, with a first model. `recalls()` imports those."""
    news = pd.read_csv(generated / "news.csv")
    is_recall = (news["title"] + news["body"]).str.contains("recall")
    companies = upload(generated / "companies.csv", "companies.csv", bench.store.artefacts)
    live = {"sentiment": False, "refit_days": 7}
    study = Study(news={"collection": "wire"}, entities={"companies": "companies.csv"}, live=live)

    def load(rows):
        rows.to_csv(tmp_path / "part.csv", index=False)
        bench.load(tmp_path / "part.csv", profile=StudyRequest(study=study, companies=companies))

    load(news[~is_recall])
    bench.recalls = lambda: load(news[is_recall])
    return bench


def topics(bench):
    return (
        pd.DataFrame([a.model_dump() for a in bench.announced()])
        .groupby("id")
        .tail(1)
        .set_index("id")
    )


def history(bench):
    with bench.store.database.connect() as db:
        return collection.history(db, "wire")


def test_a_scheduled_refit_keeps_the_ids_and_tells_of_the_new_topics(wire, monkeypatch):
    before = topics(wire)
    monkeypatch.setattr(collection, "now", lambda: now() + timedelta(days=8))
    wire.recalls()
    (first, second), after = history(wire), topics(wire)
    recalls = after[after["title"].str.contains("recall")]
    assert set(recalls["topic"]) <= {topic.topic for topic in second.new}
    assert min(topic.topic for topic in second.new) == first.topics
    same = after.loc[before.index, "topic"] == before["topic"]
    assert same.mean() > 0.8
    same &= after.loc[before.index, "topic_label"] == before["topic_label"]
    assert (after.loc[before.index, "sequence"] == before["sequence"]).equals(same)


def test_no_refit_comes_before_its_time_or_changes_the_same_news(wire):
    wire.topics("fit")
    wire.recalls()
    assert len(history(wire)) == 1


def test_a_frozen_model_is_not_refitted_on_schedule_and_an_empty_one_is_not_adopted(
    wire, monkeypatch
):
    with wire.store.database.connect() as db:
        news = News(collection="wire", to="2023-06-30")
        frozen = collection.existing(db, "wire").request(db, "fit", topics=Topics(), news=news)
    wire.run(frozen)
    monkeypatch.setattr(collection, "now", lambda: now() + timedelta(days=8))
    wire.recalls()
    with pytest.raises(InputError, match="too few articles that are alike"):
        wire.topics("fit", {"min_size": 5000})
    assert [version.through for version in history(wire)] == [None, news.last]


def test_old_fits_are_deleted_but_every_version_can_be_brought_back(wire):
    original = topics(wire)["topic"]
    wire.recalls()
    for size in (9, 12, 20):
        with wire.store.database.transaction() as db:
            found = collection.existing(db, "wire")
            first = found.start_fit(db, found.request(db, "fit", topics=Topics(min_size=size)))[1]
            wire.publish(enqueue(db, first))
        wire.work()
    kept = len(list(wire.store.artefacts.files.folder.iterdir()))
    forget_superseded(wire.store)
    assert len(list(wire.store.artefacts.files.folder.iterdir())) < kept
    wire.topics("edit", edit={"back_to": 1})
    assert topics(wire).loc[original.index, "topic"].equals(original)
    assert len(wire.table(wire.topics("explore"), "topics.csv")) == history(wire)[0].topics


def test_a_name_and_a_merger_last_through_a_refit_and_can_be_rolled_back(wire):
    original = topics(wire)
    wire.topics("edit", edit={"rename": (1, "Mine")})
    wire.topics("edit", edit={"merge": (1, 0)})
    joined = original.index[original["topic"].isin([0, 1])]
    assert topics(wire).loc[joined, ["topic", "topic_label"]].drop_duplicates().values.tolist() == [
        [1, "Mine"]
    ]
    assert history(wire)[-1].retired == [0]
    wire.recalls()
    wire.topics("fit")
    assert (topics(wire).loc[joined, "topic_label"] == "Mine").mean() > 0.8
    wire.topics("edit", edit={"back_to": 1})
    columns = ["topic", "topic_label"]
    assert topics(wire).loc[original.index, columns].equals(original[columns])
    with pytest.raises(InputError, match="no topic 99"):
        wire.topics("edit", edit={"merge": (1, 99)})


def test_lda_takes_the_most_coherent_count_and_attention_averages_its_proportions(wire):
    tried = wire.topics("fit", {"method": "lda", "count": [2, 6, 400]})["tried"]
    assert (
        len(tried) == 2 and history(wire)[-1].topics == max(tried, key=lambda t: t["c_v"])["topics"]
    )
    pins = wire.topics("explore")
    attention, shares = (wire.table(pins, f"{name}.csv") for name in ("attention", "proportions"))
    assert attention.groupby("period")["attention"].sum().tolist() == pytest.approx(
        [1] * attention["period"].nunique()
    )
    month = topics(wire)["published"].map(lambda time: f"{time:%Y-%m}-01")
    means = (
        shares.groupby([shares["id"].map(month), "topic"])["share"]
        .sum()
        .div(month.value_counts(), level=0)
    )
    ours = attention.set_index(["period", "topic"])["attention"]
    np.testing.assert_allclose(ours[means.index], means, atol=0.02)
    for name in ("map", "attention", "dendrogram", "coherence"):
        ElementTree.parse(io.BytesIO(wire.store.artefacts.get(pins[f"outputs.{name}.svg"])))


def test_embeddings_are_made_once_for_each_article(wire, monkeypatch):
    embedded, chance = [], np.random.default_rng(0)
    monkeypatch.setattr(
        tasks,
        "embed",
        lambda texts, *_: embedded.extend(texts) or chance.normal(size=(len(texts), 4)),
    )
    monkeypatch.setattr(tasks, "fit_model", lambda *_: 1 / 0)
    wire.topics("fit", {"method": "bertopic"})
    wire.recalls()
    wire.topics("fit", {"method": "top2vec"})
    assert len(embedded) == 720


def test_a_study_uses_the_collections_model_unless_it_asks_for_another(wire, generated):
    def model(**topics):
        study = Study(news={"collection": "wire"}, topics=topics, market=MARKET)
        return request_for(study, generated / "study.toml", None, wire.store).snapshot.model

    assert model() == model(method="fast") == history(wire)[0].model and model(view="kinds") is None
    with pytest.raises(InputError, match="ids are those of the collection's model"):
        model(view="kinds", ids=1)
    assert model(ids=1, own_model=True) is None


def test_past_a_size_models_learn_from_a_sample_and_judge_the_rest(bench, generated, monkeypatch):
    monkeypatch.setattr(corpus, "MOST_LEARNT", 200)
    study = Study(news={"files": "news.csv"}, topics={"about": "product recalls"}, market=MARKET)
    pins = bench.run(request_for(study, generated / "study.toml", None, bench.store))
    articles = bench.table(pins, "articles.csv")
    assert len(bench.store.artefacts.get_frame(bench.store.product(pins["terms"])["rows"])) == 200
    assert articles["selected"].sum() == 120 and (articles["topic"] >= 0).mean() > 0.95


def test_communities_follow_the_l1_distance():
    words = sparse.csr_array([[9, 1, 0, 0], [8, 2, 0, 0], [0, 0, 1, 1], [0, 1, 5, 4]])
    layout = lay_out(words)
    assert layout.tree[:, 2] == pytest.approx([0.2, 0.2, 1.9])
    assert (
        layout.communities[0]
        == layout.communities[1]
        != layout.communities[2]
        == layout.communities[3]
    )
