"""Top2Vec, on embeddings that are already made."""

import numpy as np

from nia.contracts.errors import InputError
from nia.contracts.topics import Method
from nia.infra.extras import extra
from nia.workers.topics.methods.base import (
    FEWEST_TO_EMBED,
    TERMS_A_CLUSTER,
    UMAP_SETTINGS,
    Corpus,
    Embeddings,
    Found,
    centroids_of,
)


def fit(corpus: Corpus, method: Method) -> Found:
    size = method.min_size or 15
    corpus.need(max(FEWEST_TO_EMBED, 2 * size), "top2vec")
    library = extra("top2vec")

    # It takes no ready embeddings, so each text is the row of its own. No word starts with a digit.
    bags, embeddings = corpus.bags(), corpus.embeddings()

    def embed(texts: list[str]) -> Embeddings:
        return embeddings[list(map(int, texts))] if texts[0].isdigit() else corpus.encode(texts)

    try:
        model = library.Top2Vec(
            list(map(str, range(len(bags)))),
            embedding_model=embed,
            use_embedding_model_tokenizer=True,
            embedding_batch_size=4096,
            tokenizer=lambda row: bags[int(row)].split(),
            min_count=int(np.clip(len(bags) // 500, 1, 50)),
            umap_args=UMAP_SETTINGS,
            hdbscan_args={"min_cluster_size": size, "core_dist_n_jobs": 1},
            keep_documents=False,
            verbose=False,
        )
    except ValueError as error:  # how it meets a corpus with no dense area
        raise InputError(f"top2vec found no topics ({error}). Lower [topics] min_size.") from error
    # Its own words, the nearest in meaning, are near-synonyms that the articles seldom share.
    return Found(centroids_of(corpus.vectors, np.asarray(model.doc_top), TERMS_A_CLUSTER))
