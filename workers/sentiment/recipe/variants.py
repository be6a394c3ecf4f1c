"""New texts from the training texts, for the teacher to label."""

import random
import re
from collections.abc import Iterator, Sequence

import numpy as np

from nia.workers.sentiment.labelled import Example
from nia.workers.sentiment.passages import OTHERS, TARGET
from nia.workers.sentiment.recipe.patterns import coined
from nia.workers.sentiment.texts import read_texts
from nia.workers.text.base_model import MeanPooled
from nia.workers.text.encoder import encoder
from nia.workers.text.stop_words import STOP_WORDS

NEIGHBOURS = 12
_PAIRS = [
    pair.split("/")
    for pair in """
    up/down higher/lower high/low highs/lows rise/fall rises/falls rose/fell rising/falling
    gain/loss gains/losses gains/drops jumps/slumps surges/plunges soars/tumbles climbs/slips
    beats/misses beat/miss raises/cuts raised/lowered raise/cut boosts/slashes upgrade/downgrade
    upgrades/downgrades upgraded/downgraded buy/sell bullish/bearish bull/bear strong/weak
    stronger/weaker profit/loss positive/negative above/below best/worst better/worse
    outperform/underperform widens/narrows overweight/underweight increase/decrease
    increases/declines wins/loses good/bad more/less rally/selloff growth/decline approves/rejects
    optimism/fears recovers/retreats buying/selling
    """.split()
]
OPPOSITES = {one: other for pair in _PAIRS for one, other in (pair[::-1], pair)}
JOINS = ("; ", "; ", ", ", " while ", ", but ", " as ", ", and ", " even as ")
_WORD = re.compile(r"(?<![\[\w])(?!http)[A-Za-z]+(?![\]\w])")


def variants(examples: Sequence[Example], chance: random.Random) -> Iterator[str]:
    """Without end. Each has its names hidden already."""
    texts = [group[0].hidden for group in read_texts([*examples, *_swapped(examples, chance)])]
    aimed, whole = (
        [t for t in texts if (TARGET in t) is side and len(t) < 170] for side in (True, False)
    )
    short, near = [text for text in aimed if len(text) < 55], _neighbours()

    def reworded(text: str, share: float) -> str:
        def swap(found: re.Match[str]) -> str:
            word = found[0].lower()
            if word in OPPOSITES and chance.random() < 0.3:
                other = OPPOSITES[word]
            elif word in near and found[0] not in OTHERS and chance.random() < share:
                other = chance.choice(near[word]) if chance.random() < 0.8 else ""
            else:
                return found[0]
            return other.title() if found[0].istitle() else other

        return " ".join(_WORD.sub(swap, text).split())

    def unaimed(text: str) -> str:
        return text.replace(TARGET, chance.choice([OTHERS[0], coined(chance)]))

    while True:
        pool = whole if chance.random() < 0.55 else aimed
        text, kind = chance.choice(pool), chance.random()
        if kind < 0.12:  # good for one company, and perhaps bad for another
            parts = [chance.choice(short), unaimed(chance.choice(short))]
            text = chance.choice(JOINS).join(chance.sample(parts, 2))
        elif kind < 0.3:  # the start of one text, and the end of another
            first, second = text.split(), unaimed(chance.choice(pool)).split()
            text = " ".join(first[: chance.randint(2, 9)] + second[chance.randint(1, 7) :])
        elif kind < 0.36:
            text = unaimed(chance.choice(aimed))
        elif kind < 0.42:  # a post, toward one of its companies
            text = chance.choice(whole).replace(chance.choice(OTHERS[:2]), TARGET)
        elif kind < 0.47:  # as if its companies were in no list
            text = re.sub("|".join(OTHERS), lambda _: coined(chance), chance.choice(whole))
        yield reworded(text, chance.choice((0.15, 0.3, 0.45)) if kind > 0.47 else 0.1)


def _swapped(examples: Sequence[Example], chance: random.Random) -> Iterator[Example]:
    """Each text that names several companies, with others in the place of all but its target."""
    named: dict[str, list[str]] = {}
    for example in filter(lambda example: example.target, examples):
        named.setdefault(example.text, []).append(example.target)
    names = [name for found in named.values() for name in found]
    for text, target, label in examples:
        if others := [
            name for name in named.get(text, ()) if name not in target and target not in name
        ]:
            for name in others:
                text = text.replace(name, chance.choice([chance.choice(names), coined(chance)]))
            yield Example(text, target, label)


def _neighbours() -> dict[str, list[str]]:
    """For each word of MiniLM's, the words whose vectors are nearest to its own."""
    vocabulary = sorted(encoder().tokenizer.get_vocab().items())
    words = [
        (w, at) for w, at in vocabulary if re.fullmatch("[a-z]{3,}", w) and w not in STOP_WORDS
    ]
    vectors = (
        MeanPooled().bert.get_input_embeddings().weight.detach().numpy()[[at for _, at in words]]
    )
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    found = {}
    for start in range(0, len(words), 2000):
        nearest = np.argpartition(-vectors[start : start + 2000] @ vectors.T, NEIGHBOURS, axis=1)
        for (word, _), row in zip(words[start:], nearest[:, :NEIGHBOURS], strict=False):
            found[word] = [words[at][0] for at in sorted(row) if words[at][0] != word]
    return found
