"""MiniLM's sentence vectors, on whatever this machine runs fastest."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from nia.infra import settings
from nia.workers.text.batches import Tokens, batches
from nia.workers.text.conversion import prepared, quiet_openvino

Vectors = NDArray[np.float32]
DIMENSIONS = 384


class Encoder:
    def __init__(
        self, delta: Path | None = None, device: str | None = None, in_int8: bool = False
    ) -> None:
        """`delta` holds fine-tuned differences from the base model. `device` is torch's."""
        folder = prepared(delta, in_int8 or bool(delta))
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        device = device or _accelerator()
        self.model = OnTorch(delta, device) if device else OnOpenVino(folder)

    def __call__(self, texts: Sequence[str], max_tokens: int) -> Vectors:
        self.tokenizer.enable_truncation(max_tokens)
        clipped = [text[: max_tokens * 12] for text in texts]
        return self.model([found.ids for found in self.tokenizer.encode_batch_fast(clipped)])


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
            for rows, *inputs in batches(tokens, step=16, budget=self.budget):
                on_device = (torch.as_tensor(array, device=self.device) for array in inputs)
                vectors[rows] = self.model(*on_device).cpu().numpy()
        return vectors


@cache
def encoder(delta: Path | None = None, in_int8: bool = False) -> Encoder:
    return Encoder(delta, in_int8=in_int8)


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
