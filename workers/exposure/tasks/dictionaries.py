from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from nia.contracts.errors import InputError
from nia.contracts.messages import BuildDictionary
from nia.contracts.requests import DictionaryRequest, Upload
from nia.infra import collection, funnel
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.schema import entries
from nia.infra.store import Store
from nia.infra.tasks import handles
from nia.workers.exposure import from_libraries, from_seeds
from nia.workers.exposure.dictionary import read_dictionary, written
from nia.workers.exposure.documents import read_library
from nia.workers.text.sentences import story
from nia.workers.text.words import Text

MOST_CHARACTERS = 100_000_000
"""Of a corpus, past which a random sample is read; and of the other texts. It bounds memory."""


@handles(BuildDictionary)
def build_dictionary(job: BuildDictionary, store: Store) -> Outcome:
    how = DictionaryRequest.model_validate_json(store.run(job.run).text)
    texts, less = ([_library(store, file) for file in files] for files in (how.texts, how.less))
    if sum(library["body"].str.len().sum() for library in (*texts, *less)) > MOST_CHARACTERS:
        raise InputError(f"The texts have over {MOST_CHARACTERS:,} characters. Give fewer.")
    corpus = _corpus(store, how)
    if how.seeds:
        seeds = read_dictionary(how.seeds.name, store.artefacts.get(how.seeds.key))
        grow = from_seeds.discovery if how.way == "discovery" else from_seeds.neighbours
        themes = grow(seeds, corpus, how)
    elif how.way == "tfidf":
        themes = from_libraries.tfidf(_pairs(texts), pd.concat(texts)["class"].tolist(), how)
    elif how.way == "shared":
        themes = from_libraries.shared([_pairs([one]) for one in texts], corpus, how)
    else:
        themes = from_libraries.difference(_pairs(texts), _pairs(less), corpus, how)
    if not (count := sum(map(len, themes.values()))):
        raise InputError("No term was found. Give more text, or ask for more terms with top.")
    sources = ", ".join(
        " ".join(file.name.split()) for file in filter(None, (*how.texts[:5], how.seeds))
    )
    files = {"dictionary.txt": written(themes, f"Built by {how.way}, from {sources}.")}
    return Outcome(pins=output_pins(store, {}, files) | {"outcome": f"{count:,} terms"})


def _library(store: Store, file: Upload) -> pd.DataFrame:
    if (found := read_library(file.name, store.artefacts.get(file.key))).empty:
        raise InputError(f"{file.name} has no rows.")
    return found


def _pairs(libraries: Sequence[pd.DataFrame]) -> list[Text]:
    return [
        (title, story(body))
        for library in libraries
        for title, body in zip(library["title"].tolist(), library["body"].tolist(), strict=True)
    ]


def _corpus(store: Store, how: DictionaryRequest) -> list[Text]:
    found: list[Text] = []
    if how.collection:  # revisions are hashes, so the lowest are a random sample
        held = sa.select(entries.c.revision).where(collection.held(how.collection, how.through))
        for batch in funnel.texts(store, sorted(set(store.values(held)))):
            found += [(article.title, story(article.body)) for article in batch]
            if sum(len(body) for _, body in found) >= MOST_CHARACTERS:
                break
        if not found:
            raise InputError(f"There are no articles in {how.collection}.")
    for file in how.corpus:
        library = _library(store, file).sample(frac=1, random_state=0)
        before = library["body"].str.len().cumsum().shift(fill_value=0)
        found += _pairs([library[before < MOST_CHARACTERS / len(how.corpus)]])
    return found
