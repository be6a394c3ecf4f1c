"""MiniLM's sentence vectors, on whatever this machine runs fastest."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from tokenizers import Tokenizer

from nia.contracts.base import fingerprint
from nia.contracts.errors import RunError
from nia.infra import settings
from nia.workers.text.models import BASE, digest

Forward = Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[np.float32]]
DIMENSIONS = 384


class Encoder:
    def __init__(self, delta: Path | None = None, device: str | None = None) -> None:
        """`delta` holds fine-tuned differences from the base model. `device` is torch's."""
        folder = _prepared(delta)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        if device := device or _accelerator():
            self.forward, self.batch_tokens = _on_torch(delta, device), 32_768
        else:
            self.forward, self.batch_tokens = _on_openvino(folder), 1024

    def __call__(self, texts: Sequence[str], max_tokens: int) -> NDArray[np.float32]:
        self.tokenizer.enable_truncation(max_tokens)
        clipped = [text[: max_tokens * 12] for text in texts]
        tokens = [found.ids for found in self.tokenizer.encode_batch_fast(clipped)]
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        waiting = sorted(range(len(texts)), key=lambda i: len(tokens[i]))
        while waiting:
            width = len(tokens[waiting[-1]])
            batch = waiting[-(self.batch_tokens // width) :]
            del waiting[-len(batch) :]
            ids = np.zeros((len(batch), width), np.int64)
            for row, i in enumerate(batch):
                ids[row, : len(tokens[i])] = tokens[i]
            mask = np.arange(width) < np.array([[len(tokens[i])] for i in batch])
            vectors[batch] = self.forward(ids, mask.astype(np.int64))
        return vectors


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


def _on_torch(delta: Path | None, device: str) -> Forward:
    import torch

    from nia.workers.text.base_model import MeanPooled

    model = MeanPooled(delta).eval().to(device)

    @torch.inference_mode()
    def forward(ids: NDArray[np.int64], mask: NDArray[np.int64]) -> Any:
        return (
            model(torch.as_tensor(ids, device=device), torch.as_tensor(mask, device=device))
            .cpu()
            .numpy()
        )

    return forward


def _on_openvino(folder: Path) -> Forward:
    """OpenVINO computes in bfloat16 where the CPU has it, and in float32 elsewhere."""
    options = {"INFERENCE_NUM_THREADS": settings.cores(), "ENABLE_CPU_PINNING": False}
    model = _openvino().Core().compile_model(folder / "model.xml", "CPU", options)
    return lambda ids, mask: model([ids, mask])[0]


def _openvino() -> Any:
    # Importing OpenVINO reports to its makers, unless its telemetry package cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _prepared(delta: Path | None) -> Path:
    """The tokenizer and the converted model, made once. Later runs need no torch and no network."""
    key = fingerprint(BASE, delta and digest(delta), version("openvino"))
    folder = settings.cache() / f"minilm-{key}"
    with FileLock(folder.with_suffix(".lock")):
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
