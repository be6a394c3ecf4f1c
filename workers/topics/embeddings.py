"""A vector for each whole article, from any sentence-transformers model."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from nia.contracts.errors import InputError
from nia.infra import settings
from nia.workers.text.encoder import Vectors, encoder
from nia.workers.text.models import BASE
from nia.workers.text.sentences import story

_WORD = re.compile(r"[^\W\d_][\w&'’]*")


class Embedder(NamedTuple):
    encode: Callable[[Sequence[str]], Vectors]
    """Of texts that fit its window."""
    tokenizer: Any
    window: int


@lru_cache(maxsize=2)
def embedder(name: str | None) -> Embedder:
    from tokenizers import Tokenizer

    if name in (None, BASE):
        ours = encoder(in_int8=True)
        encode, tokenizer, window = (lambda texts: ours(texts, 256)), ours.tokenizer, 256
    else:
        import torch
        from sentence_transformers import SentenceTransformer

        torch.set_num_threads(settings.cores())  # the gpu queue has one process
        try:
            model = SentenceTransformer(name)
        except (OSError, ValueError) as error:
            raise InputError(f"[topics] encoder: cannot load {name!r}. {error}") from error
        encode = lambda texts: np.asarray(model.encode(list(texts)))  # noqa: E731
        tokenizer, window = model.tokenizer.backend_tokenizer, min(model.max_seq_length or 512, 512)
    whole = Tokenizer.from_str(tokenizer.to_str())
    whole.no_truncation()
    whole.no_padding()
    return Embedder(encode, whole, window)


def embed(texts: Sequence[str], model: Embedder, tokens: int | None) -> Vectors:
    """The mean of each text's chunks, by their lengths; of its first `tokens`, if that is given."""
    room, most = model.window - 2, tokens and tokens - 2  # less the marks at a chunk's ends
    texts = [text[: most and 12 * most] for text in texts]
    chunks, owners, lengths = [], [], []
    for at, found in enumerate(model.tokenizer.encode_batch(texts, add_special_tokens=False)):
        offsets = found.offsets[:most] or [(0, 0)]
        for start in range(0, len(offsets), room):
            part = offsets[start : start + room]
            chunks.append(texts[at][part[0][0] : part[-1][1]])
            owners.append(at)
            lengths.append(len(part))
    vectors = model.encode(chunks) * np.array(lengths, np.float32)[:, None]
    summed = np.add.reduceat(vectors, np.flatnonzero(np.diff(owners, prepend=-1)))
    return np.asarray(summed / np.linalg.norm(summed, axis=1, keepdims=True).clip(1e-12))


def text_of(title: str, body: str, view: str) -> str:
    """For kinds, without the names: the words that this article never writes in lower case."""
    text = f"{title}\n{story(body)}"
    if view == "stories":
        return text
    plain = {word for word in _WORD.findall(text) if word.islower()}
    return _WORD.sub(lambda word: word[0] if word[0].lower() in plain else "", text)
