"""A theme's files, loaded once in a process, as something that scores texts."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from nia.contracts.requests import Theme
from nia.infra.artefacts import Artefacts
from nia.workers.exposure import measures
from nia.workers.exposure.counting import TermCounter
from nia.workers.exposure.dictionary import Dictionary, read_dictionary
from nia.workers.sentiment.models.lexicon import own_lexicon, read_lexicon
from nia.workers.text.words import Text


class Scorer(NamedTuple):
    dictionary: Dictionary
    preset: measures.Preset
    counter: TermCounter

    def each(self, texts: Sequence[Text]) -> list[dict[str, float]]:
        """Each text's own columns."""
        names = [name for name, *_ in measures.columns(self.preset, self.dictionary)]
        found = measures.ratios(
            measures.numerators(self.preset, self.dictionary, self.counter(texts))
        )
        return [
            dict(zip(names, row, strict=True)) for row in found[names].fillna(0).to_numpy().tolist()
        ]


@lru_cache(maxsize=4)
def scorer_for(theme: Theme, artefacts: Artefacts) -> Scorer:
    assert theme.dictionary
    dictionary = read_dictionary(theme.dictionary.name, artefacts.get(theme.dictionary.key))
    measures.check(preset := measures.PRESETS[theme.settings.measure], dictionary)
    given = theme.tone_words
    tone = read_lexicon(given.name, artefacts.get(given.key)) if given else own_lexicon()

    @lru_cache(maxsize=1 << 17)
    def sign(word: str) -> int:
        return tone.signs.get(tone.form(word), 0)

    return Scorer(
        dictionary, preset, TermCounter(dictionary.terms, sign if preset.reads_context else None)
    )
