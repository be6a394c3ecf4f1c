"""MiniLM's sentence vectors, on whatever this machine runs fastest."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from nia.infra import settings
from nia.workers.text.batches import Tokens, batches
from nia.workers.text.conversion import prepared, quiet_openvino
from nia.workers.text.devices import OnTorch, best_device

Vectors = NDArray[np.float32]
DIMENSIONS = 384


class Encoder:
    def __init__(
        self, delta: Path | None = None, device: str | None = None, in_int8: bool = False
    ) -> None:
        """`delta` holds fine-tuned differences from the base model. `device` is torch's."""
        self.model: Callable[[Tokens], Vectors]
        if device or best_device() != "cpu":
            from nia.workers.text.base_model import MeanPooled, base_tokenizer

            device, self.tokenizer = device or best_device(), base_tokenizer()
            self.model = OnTorch(MeanPooled(delta).eval().half().to(device), device, DIMENSIONS)
        else:
            folder = prepared(delta, in_int8 or bool(delta))
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self.model = OnOpenVino(folder)
        self.tokenizer.no_padding()

    def __call__(self, texts: Sequence[str], max_tokens: int) -> Vectors:
        return self.model(self.tokens(texts, max_tokens))

    def tokens(self, texts: Sequence[str], most: int) -> list[list[int]]:
        self.tokenizer.enable_truncation(most)
        clipped = [text[: most * 12] for text in texts]
        return [found.ids for found in self.tokenizer.encode_batch_fast(clipped)]


class OnOpenVino:
    """In int8, or else in bfloat16 where the CPU has it. Each core takes whole batches."""

    def __init__(self, folder: Path) -> None:
        openvino, cores = quiet_openvino(), settings.cores()
        options: dict[str, object] = {
            "INFERENCE_NUM_THREADS": cores,
            "NUM_STREAMS": cores,
            "ENABLE_CPU_PINNING": False,
        }
        core = openvino.Core()
        model = core.read_model(folder / "model.xml")
        if model.has_rt_info("nncf"):  # the rest in float32 is as fast, and alike on every CPU
            options["INFERENCE_PRECISION_HINT"] = "f32"
        model = core.compile_model(model, "CPU", options)
        self.requests = openvino.AsyncInferQueue(model, 2 * cores)
        self.requests.set_callback(self._keep)

    def __call__(self, tokens: Tokens) -> Vectors:
        vectors = np.empty((len(tokens), DIMENSIONS), np.float32)
        # Each new shape costs a kernel, so few shapes beat less padding.
        for rows, ids, mask in batches(tokens, step=8, budget=512):
            self.requests.start_async([ids, mask], (vectors, rows))
        self.requests.wait_all()
        return vectors

    @staticmethod
    def _keep(request: Any, place: tuple[Vectors, list[int]]) -> None:
        vectors, rows = place
        vectors[rows] = request.get_output_tensor().data


@cache
def encoder(delta: Path | None = None, in_int8: bool = False) -> Encoder:
    return Encoder(delta, in_int8=in_int8)
