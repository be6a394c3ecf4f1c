"""MiniLM in torch: the public base model, and the difference that fine-tuning made to it."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer, logging

from nia.contracts.errors import RunError
from nia.workers.text.models import BASE


def _fetched(kind: Any, **options: object) -> Any:
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]  # it would break the JSON log
    try:
        return kind.from_pretrained(BASE, **options)
    except OSError as error:
        raise RunError(
            f"Could not download {BASE}; the first run needs the network. {error}"
        ) from error


def base_tokenizer() -> Tokenizer:
    tokenizer: Tokenizer = _fetched(AutoTokenizer).backend_tokenizer
    return tokenizer


class MeanPooled(torch.nn.Module):
    """Token ids in, the mean of the last layer's vectors out."""

    def __init__(self, delta: Path | None = None) -> None:
        super().__init__()
        self.bert = _fetched(AutoModel, add_pooling_layer=False)
        if delta:
            stored = load_file(delta)
            for name, weight in self.bert.named_parameters():
                if name in stored:
                    weight.data += stored[name].float() * stored.get(f"{name}.scale", 1.0)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        vectors: torch.Tensor = self.bert(input_ids=ids, attention_mask=mask)[0].float()
        weights = mask.unsqueeze(-1).to(vectors.dtype)
        return (vectors * weights).sum(1) / weights.sum(1)


def save_delta(tuned: MeanPooled, head: torch.nn.Linear, path: Path) -> None:
    """Store what training changed: matrices as int8 with a scale per row, the rest in full."""
    base = dict(MeanPooled().bert.named_parameters())
    stored = {"head.weight": head.weight.data, "head.bias": head.bias.data}
    for name, weight in tuned.bert.named_parameters():
        if not weight.requires_grad:
            continue
        change = weight.data - base[name].data
        if change.ndim == 2:
            scale = change.abs().amax(1, keepdim=True).clamp_min(1e-12) / 127
            stored[f"{name}.scale"] = scale
            change = (change / scale).round().to(torch.int8)
        stored[name] = change
    save_file(stored, path)
