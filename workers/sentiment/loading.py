"""From a request's description of a model to the model, and the version that keys its results."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.requests import Scorer
from nia.contracts.sentiment import TRAINED_ON
from nia.infra import settings
from nia.infra.artefacts import Artefacts
from nia.workers.sentiment.models import builtin, lexicon
from nia.workers.sentiment.models.base import Model
from nia.workers.text.models import digest


def version_of(scorer: Scorer) -> str:
    if scorer.files:
        keys = [file.key for file in scorer.files]
        return f"{scorer.kind}-{fingerprint(keys, scorer.labels)[:12]}"
    if scorer.kind == "transformer":
        return " ".join([f"{scorer.name}@{commit_of(scorer.name)[:12]}", *scorer.labels])
    if scorer.kind == "lexicon":
        return f"lexicon-{digest(lexicon.WORDS)}"
    return f"minilm-{digest(builtin.WEIGHTS)}"


def trained_on(scorer: Scorer, artefacts: Artefacts) -> list[str]:
    """The fingerprints of the texts that it learnt from, where we know them."""
    if scorer.kind == "built-in":
        return builtin.WEIGHTS.with_name(TRAINED_ON).read_text().split()
    lists = [file for file in scorer.files if PurePath(file.name).name == TRAINED_ON]
    return artefacts.get(lists[0].key).decode(errors="replace").split() if lists else []


@lru_cache(maxsize=32)
def commit_of(name: str) -> str:
    """Of a model on the hub, whose name may come to mean other weights."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise InputError(
            f"The sentiment model {name!r} is not built-in, lexicon, a file or a folder, and the "
            f"Hugging Face hub did not give it ({type(error).__name__}). "
            "Check the name and the network."
        ) from error


@lru_cache(maxsize=3)
def loaded(scorer: Scorer, artefacts: Artefacts) -> Model:
    return KINDS[scorer.kind](scorer, artefacts)


def _lexicon(scorer: Scorer, artefacts: Artefacts) -> Model:
    if not scorer.files:
        return lexicon.own_lexicon()
    return lexicon.read_lexicon(scorer.name, artefacts.get(scorer.files[0].key))


def _classical(scorer: Scorer, artefacts: Artefacts) -> Model:
    from nia.workers.sentiment.models.classical import Classical

    with _folder(scorer, artefacts) as folder:
        try:
            return Classical.load(folder)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"Cannot load the model {scorer.name}: {error}") from error


def _transformer(scorer: Scorer, artefacts: Artefacts) -> Model:
    from nia.workers.sentiment.models.transformer import Classifier, Transformer

    with _folder(scorer, artefacts) as folder:
        source, commit = (folder, None) if scorer.files else (scorer.name, commit_of(scorer.name))
        return Classifier(Transformer(scorer.name, source, commit), scorer.labels)


@contextmanager
def _folder(scorer: Scorer, artefacts: Artefacts) -> Iterator[Path]:
    with TemporaryDirectory(dir=settings.cache()) as folder:
        for file in scorer.files:
            Path(folder, PurePath(file.name).name).write_bytes(artefacts.get(file.key))
        yield Path(folder)


KINDS: dict[str, Callable[[Scorer, Artefacts], Model]] = {
    "built-in": lambda *_: builtin.BuiltIn(),
    "lexicon": _lexicon,
    "classical": _classical,
    "transformer": _transformer,
}
