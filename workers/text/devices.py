"""Running a torch model on whatever this machine has."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nia.workers.text.batches import Tokens, batches


def best_device() -> str:
    if version("torch").endswith("+cpu"):  # known without the seconds that importing it takes
        return "cpu"
    import torch

    if torch.cuda.is_available():
        torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles a kernel for each shape of batch
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def has_bfloat16(device: str) -> bool:
    """Where it is only emulated, it is several times slower than float32."""
    import torch

    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def lowered(device: str) -> AbstractContextManager[Any]:
    """Multiply in bfloat16, where that is quicker."""
    import torch

    return torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device))


class OnTorch:
    """A row for each text, from batches that shrink for good if the device runs out of memory."""

    def __init__(self, model: Callable[..., Any], device: str, width: int, step: int = 16) -> None:
        self.model, self.device, self.width, self.step = model, device, width, step
        self.budget = 1024 if device == "cpu" else 32_768

    def __call__(self, tokens: Tokens) -> NDArray[np.float32]:
        while True:
            try:
                return self._rows(tokens)
            except RuntimeError as error:  # MPS has no exception of its own for this
                if "out of memory" not in str(error) or self.budget <= max(map(len, tokens)):
                    raise
                self.budget //= 2

    def _rows(self, tokens: Tokens) -> NDArray[np.float32]:
        import torch

        found = np.empty((len(tokens), self.width), np.float32)
        with torch.inference_mode():
            for rows, *inputs in batches(tokens, self.step, self.budget):
                on_device = (torch.as_tensor(array, device=self.device) for array in inputs)
                found[rows] = self.model(*on_device).float().cpu().numpy()
        return found
