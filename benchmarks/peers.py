"""What nia is measured against. Each runs in a process of its own: `python peers.py NAME ARG`."""

import json
import os
import sys
import time

import numpy as np
import pandas as pd
from reuters import BUILD, DATA, kinds, news

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def texts_of(articles):
    return (articles["title"] + "\n" + articles["body"]).tolist()


def whole_articles(year):
    """Whole-article MiniLM's match to each kind of news."""
    from sentence_transformers import SentenceTransformer

    articles, encoder = news(year), SentenceTransformer(MINILM)
    vectors = encoder.encode(texts_of(articles))
    scores = {name: vectors @ encoder.encode(kind["about"]) for name, kind in kinds().items()}
    BUILD.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"id": articles["id"], **scores}).to_parquet(BUILD / f"stock_{year}.parquet")


def stock_topics(year):
    """Prints the seconds of BERTopic as it comes, less its imports; and each article's topic."""
    from bertopic import BERTopic

    texts, start = texts_of(news(year)), time.perf_counter()
    topics, _ = BERTopic().fit_transform(texts)
    print(json.dumps([time.perf_counter() - start, topics]))


def stock_lda(year):
    """The same for scikit-learn's LDA with 100 topics; and each topic's top ten words."""
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer

    texts, start = texts_of(news(year)), time.perf_counter()
    counter = CountVectorizer(stop_words="english", min_df=5, max_df=0.5)
    model = LatentDirichletAllocation(100, random_state=0).fit(counter.fit_transform(texts))
    words = counter.get_feature_names_out()[np.argsort(-model.components_)[:, :10]]
    print(json.dumps([time.perf_counter() - start, words.tolist()]))


def _read(years):
    return pd.concat(
        pd.read_parquet(DATA / f"news/reuters_{year}.parquet") for year in years.split(",")
    )


def embedding(years, sample):
    """Prints the seconds that sentence-transformers would take, scaled up from a random sample."""
    from sentence_transformers import SentenceTransformer

    articles, encoder = _read(years), SentenceTransformer(MINILM)
    texts = texts_of(articles.sample(int(sample), random_state=0))
    encoder.encode(texts[:64])
    start = time.perf_counter()
    encoder.encode(texts)
    print((time.perf_counter() - start) * len(articles) / len(texts))


def stock_stack(years, selected):
    """BERTopic as it comes, then a roberta-base pipeline over the articles that nia scored."""
    from bertopic import BERTopic
    from transformers import pipeline

    articles = _read(years)
    BERTopic().fit_transform(texts_of(articles))
    scored = articles[articles["id"].isin(pd.read_csv(selected)["article_id"])]
    # Its head is untrained, which makes no difference to the time.
    pipeline("text-classification", "FacebookAI/roberta-base")(texts_of(scored), truncation=True)


def distil():
    """model2vec's recipe: a vector for each token, PCA, and less weight on common tokens.

    Its own `distill` extra does not install beside our version of transformers.
    """
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer
    from sklearn.decomposition import PCA
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(MINILM)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    ranks = np.arange(tokenizer.get_vocab_size())
    tokens = [tokenizer.id_to_token(rank).removeprefix("##") for rank in ranks]
    vectors = PCA(256).fit_transform(SentenceTransformer(MINILM).encode(tokens, batch_size=512))
    frequency = 1 / (ranks + 2) / (1 / (ranks + 2)).sum()
    weighted = vectors * (1e-4 / (1e-4 + frequency))[:, None]
    StaticModel(weighted.astype("float32"), tokenizer, normalize=True).save_pretrained(
        BUILD / "model2vec"
    )


def model2vec_topics(years):
    """Prints the seconds of a fit, with imports and numba's compilation left out."""
    from bertopic import BERTopic
    from model2vec import StaticModel

    texts, encoder = texts_of(_read(years)), StaticModel.from_pretrained(BUILD / "model2vec")
    for part in (texts[:5000], texts):
        start = time.perf_counter()
        BERTopic().fit_transform(
            part, encoder.encode(part, use_multiprocessing=False).astype("float32")
        )
    print(time.perf_counter() - start)


def stock_stream(sample):
    """Prints articles a second, and tokens an article, of BERTopic's `transform` and a
    roberta-base pipeline, in batches and once warm."""
    from bertopic import BERTopic
    from transformers import pipeline

    texts = texts_of(_read("2011").sample(2000 + int(sample), random_state=0))
    topics, later = BERTopic().fit(texts[:2000]), texts[2000:]
    tone = pipeline("text-classification", "FacebookAI/roberta-base")
    for part in (texts[:20], later):
        start = time.perf_counter()
        topics.transform(part)
        tone(part, truncation=True)
    rate = len(later) / (time.perf_counter() - start)
    readers = (topics.embedding_model.embedding_model.tokenizer, 256), (tone.tokenizer, 512)
    read = (t(later, truncation=True, max_length=most)["input_ids"] for t, most in readers)
    print(rate, sum(len(ids) for batch in read for ids in batch) / len(later))


def int8_stream(sample, most):
    """The same, for two MiniLM passes in OpenVINO's int8: to the nearest centroid, and to a tone.

    It runs in one process, with no store, queue or company linking. Batches are sorted by length,
    and each core takes whole ones.
    """
    sys.modules["openvino_telemetry"] = None
    import openvino
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(MINILM)
    tokenizer.enable_truncation(int(most))
    tokenizer.enable_padding()

    def batches(texts):
        texts = sorted((text[: 12 * int(most)] for text in texts), key=len)
        for at in range(0, len(texts), 4):
            found = tokenizer.encode_batch_fast(texts[at : at + 4])
            yield np.array([e.ids for e in found]), np.array([e.attention_mask for e in found])

    texts = texts_of(_read("2011").sample(int(sample), random_state=0))
    if not (file := BUILD / "int8/model.xml").exists():
        import nncf

        from nia.workers.text.conversion import converted

        examples, model = list(batches(texts[:400])), converted(None)
        model = nncf.quantize(model, nncf.Dataset(examples), model_type=nncf.ModelType.TRANSFORMER)
        openvino.save_model(model, file)
    cores = len(os.sched_getaffinity(0))
    options = {"NUM_STREAMS": cores, "INFERENCE_NUM_THREADS": cores}
    queue = openvino.AsyncInferQueue(openvino.Core().compile_model(file, "CPU", options), 2 * cores)
    queue.set_callback(lambda request, head: (request.get_output_tensor().data @ head).argmax(1))
    heads = [np.random.default_rng(0).normal(size=(384, n)).astype("f4") for n in (300, 3)]
    for part in (texts[:100], texts):
        start, tokens = time.perf_counter(), 0
        for ids, mask in batches(part):
            for head in heads:
                queue.start_async([ids, mask], head)
                tokens += mask.sum()
        queue.wait_all()
    print(len(texts) / (time.perf_counter() - start), tokens / len(texts))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
