"""Libraries that an extra of the package installs."""

from importlib import import_module
from types import ModuleType

from nia.contracts.errors import InputError

_BOOSTERS = 'pip install ".[boosters]"'
_GENSIM = 'infra/deploy/gensim.sh && pip install ".[gensim]"'
_COMMANDS = {"xgboost": _BOOSTERS, "catboost": _BOOSTERS, "gensim": _GENSIM, "top2vec": _GENSIM}


def extra(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(
            f"{name} is not installed where the workers run. "
            f"Install it from nia's folder: {_COMMANDS[name]}"
        ) from error
