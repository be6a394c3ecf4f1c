"""Examples from our own patterns, which are model-written and model-labelled."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from nia.workers.sentiment.labelled import Example

_MONEY = ("${} million", "EUR {} million", "{} mln euros", "${} billion", "£{}m", "USD {} mn", "{}")


def written(name: str, copies: int, chance: random.Random) -> Iterator[Example]:
    patterns = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text())
    slots = patterns.pop("slots")
    for label, found in patterns.items():
        for pattern in found * copies:
            filled = {slot: chance.choice(words) for slot, words in slots.items()}
            filled |= _figures(chance) | {"X": coined(chance)}
            while "{" in pattern:
                pattern = pattern.format_map(filled)
            text = re.sub(" +", " ", pattern).strip()
            yield Example(text[0].upper() + text[1:], filled["X"] * (filled["X"] in text), label)


def coined(chance: random.Random) -> str:
    """A name that no company has."""
    syllables = (
        chance.choice("b c d f g h k l m n p r s t v br st tr kl".split())
        + chance.choice("aeiou")
        + chance.choice(["", "", "n", "r", "l", "x", "s"])
        for _ in range(chance.choice((2, 2, 3)))
    )
    return "".join(syllables).title() + chance.choice(["", "", "", " Group", " Corp", " Bank"])


def _figures(chance: random.Random) -> dict[str, str]:
    less = 10 ** chance.uniform(0, 2.6)
    money, places = chance.choice(_MONEY), chance.choice((0, 1, 1, 2)) if less > 9 else 1
    amounts = less, less * (1.1 + chance.expovariate(2))
    low, percent = chance.randint(2, 25), chance.choice(("%", " percent", " pct"))
    return {
        "less": money.format(f"{amounts[0]:.{places}f}"),
        "more": money.format(f"{amounts[1]:.{places}f}"),
        "low": f"{low}{percent}",
        "high": f"{low + chance.randint(1, 20)}{percent}",
    }
