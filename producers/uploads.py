"""Putting a user's files in the artefact store, so that no worker opens a user's path."""

import re
from pathlib import Path
from typing import get_args

from nia.contracts.errors import InputError
from nia.contracts.requests import MAX_FILE_BYTES, Scorer, Upload
from nia.contracts.sentiment import BUILT_IN, CLASSICAL, LEXICON, Labels, Learner
from nia.infra.artefacts import Artefacts

MODEL_FILES = (".json", ".safetensors", ".txt", ".model", ".npz", ".ubj", ".cbm")
"""A model folder's other files stay behind, such as a pickle: loading one can run any code."""


def upload(path: Path, name: str, artefacts: Artefacts) -> Upload:
    return Upload(name=name, key=artefacts.put(content_of(path)))


def content_of(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def scorer(name: str, labels: Labels, home: Path, artefacts: Artefacts) -> Scorer:
    """A sentiment model by its name, its word list, or its folder. Paths start from `home`."""
    if (plain := re.sub(r"[\W_]", "", name.lower())) in ("builtin", LEXICON) and "/" not in name:
        return Scorer(name=LEXICON, kind="lexicon") if plain == LEXICON else Scorer(name=BUILT_IN)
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
