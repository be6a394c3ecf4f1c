"""MiniLM's sentence vectors, on whatever this machine runs fastest."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from nia.contracts.base import fingerprint
from nia.contracts.errors import RunError
from nia.infra import settings
from nia.infra.locks import locked
from nia.workers.text.models import BASE, digest

Tokens = Sequence[Sequence[int]]
Vectors = NDArray[np.float32]
DIMENSIONS = 384


class Encoder:
    def __init__(self, delta: Path | None = None, device: str | None = None) -> None:
        """`delta` holds fine-tuned differences from the base model. `device` is torch's."""
        folder = _prepared(delta)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        device = device or _accelerator()
        self.model = OnTorch(delta, device) if device else OnOpenVino(folder)

    def __call__(self, texts: Sequence[str], max_tokens: int) -> Vectors:
        self.tokenizer.enable_truncation(max_tokens)
        clipped = [text[: max_tokens * 12] for text in texts]
        return self.model([found.ids for found in self.tokenizer.encode_batch_fast(clipped)])


class OnOpenVino:
    """In bfloat16 where the CPU has it, and in float32 elsewhere. Each core takes whole batches."""

    def __init__(self, folder: Path) -> None:
        openvino, cores = _openvino(), settings.cores()
        options = {
            "INFERENCE_NUM_THREADS": cores,
            "NUM_STREAMS": cores,
            "ENABLE_CPU_PINNING": False,
        }
        model = openvino.Core().compile_model(folder / "model.xml", "CPU", options)
        self.requests = openvino.AsyncInferQueue(model, 2 * cores)
        self.requests.set_callback(self._keep)

    def __call__(self, tokens: Tokens) -> Vectors:
        vectors = np.empty((len(tokens), DIMENSIONS), np.float32)
        for rows, ids, mask in _batches(tokens, step=4, budget=1024):
            self.requests.start_async([ids, mask], (vectors, rows))
        self.requests.wait_all()
        return vectors

    @staticmethod
    def _keep(request: Any, place: tuple[Vectors, list[int]]) -> None:
        vectors, rows = place
        vectors[rows] = request.get_output_tensor().data


class OnTorch:
    """In half precision, with batches that shrink for good if the device runs out of memory."""

    def __init__(self, delta: Path | None, device: str) -> None:
        from nia.workers.text.base_model import MeanPooled

        self.model = MeanPooled(delta).eval().half().to(device)
        self.device, self.budget = device, 32_768

    def __call__(self, tokens: Tokens) -> Vectors:
        while True:
            try:
                return self._vectors(tokens)
            except RuntimeError as error:  # MPS has no exception of its own for this
                if "out of memory" not in str(error) or self.budget <= max(map(len, tokens)):
                    raise
                self.budget //= 2

    def _vectors(self, tokens: Tokens) -> Vectors:
        import torch

        vectors = np.empty((len(tokens), DIMENSIONS), np.float32)
        with torch.inference_mode():
            for rows, *inputs in _batches(tokens, step=16, budget=self.budget):
                on_device = (torch.as_tensor(array, device=self.device) for array in inputs)
                vectors[rows] = self.model(*on_device).cpu().numpy()
        return vectors


def _batches(
    tokens: Tokens, step: int, budget: int
) -> Iterator[tuple[list[int], NDArray[np.int64], NDArray[np.int64]]]:
    """Rows, ids and mask, of at most `budget` tokens.

    Padding changes the rounding, so a text is padded by its own length and not by its batch's.
    """
    by_width = defaultdict(list)
    for row, text in enumerate(tokens):
        by_width[-(-len(text) // step) * step].append(row)
    for width, alike in sorted(by_width.items(), reverse=True):
        size = max(budget // width, 1)
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            ids, mask = np.zeros((2, len(rows), width), np.int64)
            for at, row in enumerate(rows):
                ids[at, : len(tokens[row])] = tokens[row]
                mask[at, : len(tokens[row])] = 1
            yield rows, ids, mask


@cache
def encoder(delta: Path | None = None) -> Encoder:
    return Encoder(delta)


def _accelerator() -> str | None:
    if version("torch").endswith("+cpu"):
        return None
    import torch

    return (
        "cuda"
        if torch.cuda.is_available()
        else "mps"
        if torch.backends.mps.is_available()
        else None
    )


def _openvino() -> Any:
    # Importing OpenVINO reports to its makers, unless its telemetry package cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _prepared(delta: Path | None) -> Path:
    """The tokenizer and the converted model, made once. Later runs need no torch and no network."""
    key = fingerprint(BASE, delta and digest(delta), version("openvino"))
    folder = settings.cache() / f"minilm-{key}"
    with locked(folder.with_suffix(".lock")):
        if not (folder / "ready").exists():
            _convert(delta, folder)
            (folder / "ready").touch()
    return folder


def _convert(delta: Path | None, folder: Path) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import torch
    from transformers import AutoTokenizer

    from nia.workers.text.base_model import MeanPooled

    try:
        AutoTokenizer.from_pretrained(BASE).save_pretrained(folder)
        model = MeanPooled(delta).eval()
    except OSError as error:
        raise RunError(
            f"Could not download {BASE}; the first run needs the network. {error}"
        ) from error
    padded = torch.tensor([[1, 1, 1], [1, 1, 0]])
    openvino = _openvino()
    converted = openvino.convert_model(model, example_input=(padded * 100, padded))
    openvino.save_model(converted, folder / "model.xml", compress_to_fp16=False)
