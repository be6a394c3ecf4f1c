"""Putting a user's files in the artefact store, so that no worker opens a user's path."""

import glob
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, get_args

from nia.contracts.errors import InputError
from nia.contracts.exposure import Exposure
from nia.contracts.requests import MAX_FILE_BYTES, Scorer, Theme, Upload
from nia.contracts.sentiment import BUILT_IN, CLASSICAL, LEXICON, Labels, Learner
from nia.infra import dictionaries
from nia.infra.artefacts import Artefacts

MODEL_FILES = (".json", ".safetensors", ".txt", ".model", ".npz", ".ubj", ".cbm")
"""A model folder's other files stay behind, such as a pickle: loading one can run any code."""


class Files(Protocol):
    """What the names in a study stand for."""

    artefacts: Artefacts

    def matching(self, pattern: str, key: str) -> list[Upload]: ...

    def scorer(self, name: str, labels: Labels) -> Scorer: ...

    def check_encoder(self, name: str) -> None:
        """Refuse one that may not be loaded."""

    def every(self, patterns: Iterable[str], key: str) -> tuple[Upload, ...]:
        return tuple(dict.fromkeys(file for p in patterns for file in self.matching(p, key)))

    def one(self, pattern: str, key: str) -> Upload:
        if len(found := self.matching(pattern, key)) > 1:
            raise InputError(f"{key} names one file, but {pattern!r} matches {len(found)}.")
        return found[0]

    def dictionary(self, name: str, key: str) -> Upload:
        if path := dictionaries.BUILT_IN.get(re.sub(r"[ _]", "-", name.lower())):
            return upload(path, path.stem, self.artefacts)
        try:
            return self.one(name, key)
        except InputError as error:
            raise InputError(f"{error} Built in: {', '.join(dictionaries.BUILT_IN)}.") from error

    def theme(self, settings: Exposure) -> Theme:
        names = {key: getattr(settings, key) for key in ("panel", "tone_words", "compare")}
        named = {key: self.one(name, f"[exposure] {key}") for key, name in names.items() if name}
        if settings.dictionary:
            named["dictionary"] = self.dictionary(settings.dictionary, "[exposure] dictionary")
        return Theme(settings=settings, **named)


@dataclass
class Folder(Files):
    """The user's own disk, where paths start from `home`."""

    home: Path
    artefacts: Artefacts

    def matching(self, pattern: str, key: str) -> list[Upload]:
        pattern = str(Path(pattern).expanduser()) if pattern.startswith("~/") else pattern
        names = [pattern]
        if not (self.home / pattern).is_file():
            names = sorted(glob.glob(pattern, root_dir=self.home, recursive=True))
        if not (names := [name for name in names if (self.home / name).is_file()]):
            hint = f' For a folder\'s files, write "{pattern.rstrip("/")}/*.csv".'
            raise InputError(
                f"{key}: no file matches {pattern!r}. Paths start from {self.home.resolve()}."
                + hint * (self.home / pattern).is_dir()
            )
        return [upload(self.home / name, name, self.artefacts) for name in names]

    def scorer(self, name: str, labels: Labels) -> Scorer:
        return scorer(name, labels, self.home, self.artefacts)

    def check_encoder(self, name: str) -> None:
        pass


def upload(path: Path, name: str, artefacts: Artefacts) -> Upload:
    return Upload(name=name, key=artefacts.put(content_of(path)))


def content_of(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def own_scorer(name: str) -> Scorer | None:
    """One of the two that come with nia."""
    if (plain := re.sub(r"[\W_]", "", name.lower())) in ("builtin", LEXICON) and "/" not in name:
        return Scorer(name=LEXICON, kind="lexicon") if plain == LEXICON else Scorer(name=BUILT_IN)
    return None


def scorer(name: str, labels: Labels, home: Path, artefacts: Artefacts) -> Scorer:
    """A sentiment model by its name, its word list, or its folder. Paths start from `home`."""
    if own := own_scorer(name):
        return own
    path = home / (Path(name).expanduser() if name.startswith("~/") else name)
    if path.is_file():
        return Scorer(name=name, kind="lexicon", files=(upload(path, name, artefacts),))
    if not path.is_dir():
        if name.lower() in ("transformer", *get_args(Learner)) or "+" in name:
            raise InputError(f"{name} is a recipe. Make a model of it with `nia sentiment train`.")
        if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*(?<!\.csv)", name):
            raise InputError(f"There is no sentiment model at {path.resolve()}.")
        return Scorer(name=name, kind="transformer", labels=labels)
    found = sorted(file for file in path.iterdir() if file.suffix in MODEL_FILES and file.is_file())
    is_classical = path / CLASSICAL in found
    if not (is_classical or any(file.suffix == ".safetensors" for file in found)):
        raise InputError(
            f"{path} is no sentiment model: it has neither {CLASSICAL} nor .safetensors weights. "
            "A pickle, such as pytorch_model.bin, is never loaded; save_pretrained converts one."
        )
    files = tuple(upload(file, str(Path(name, file.name)), artefacts) for file in found)
    if is_classical:
        return Scorer(name=name, kind="classical", files=files)
    return Scorer(name=name, kind="transformer", files=files, labels=labels)
