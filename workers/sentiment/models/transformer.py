"""Any Hugging Face classifier, and the ones that users fine-tune."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

from nia.contracts.errors import InputError
from nia.contracts.sentiment import label_of
from nia.infra import settings
from nia.workers.sentiment.fine_tuning import fine_tune
from nia.workers.sentiment.models.base import Chances, Model, softmax
from nia.workers.sentiment.passages import LABELS, TARGET, Passage
from nia.workers.text.devices import OnTorch, best_device, has_bfloat16

MAX_TOKENS = 512
TRAINED_TOKENS = 128


class Transformer(torch.nn.Module):
    def __init__(
        self, name: str, source: str | Path, revision: str | None = None, **head: Any
    ) -> None:
        """With `head`, `source` is an encoder to fine-tune."""
        super().__init__()
        self.name = name
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        torch.set_num_threads(settings.cores())  # the gpu queue has one process
        torch.manual_seed(0)
        given: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(source, **given)
            self.model, report = AutoModelForSequenceClassification.from_pretrained(
                source, dtype=torch.float32, output_loading_info=True, **given, **head
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise InputError(f"Cannot load the model {name}. {error}") from error
        if report["missing_keys"] and not head:  # transformers would make them up at random
            raise InputError(
                f"{name} is not a classifier. `nia sentiment train` can make one of it."
            )
        pad = self.tokenizer.pad_token_id
        self.pad = self.tokenizer.eos_token_id or 0 if pad is None else pad
        self.model.config.pad_token_id = self.pad

    @property
    def is_ours(self) -> bool:
        return getattr(self.model.config, "nia_hides_names", False)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        padded = ids.masked_fill(mask == 0, self.pad)  # RoBERTa counts positions by it
        logits: torch.Tensor = self.model(input_ids=padded, attention_mask=mask).logits
        return logits

    def tokens(self, passages: Sequence[Passage], most: int = MAX_TOKENS) -> list[list[int]]:
        """Another's model gets the text as it was written, as in its own pipeline."""
        mask = self.tokenizer.mask_token or TARGET
        texts = [p.hidden.replace(TARGET, mask) if self.is_ours else p.text for p in passages]
        most = min(most, self.tokenizer.model_max_length)
        found = self.tokenizer(
            [text[: 12 * most] for text in texts], truncation=True, max_length=most
        )
        return [ids or [self.pad] for ids in found["input_ids"]]


class Classifier(Model):
    def __init__(self, network: Transformer, labels: Sequence[str] = ()) -> None:
        own = [label for _, label in sorted(network.model.config.id2label.items())]
        meant = list(map(label_of, own))
        meant = list(labels) if None in meant else meant
        if len(meant) != len(own) or len(own) < 2:
            raise InputError(
                f"The outputs of {network.name} are {', '.join(own[:10])}. Say what each means, "
                "in that order, by [sentiment] labels or --outputs: negative,neutral,positive."
            )
        self.network, device = network, best_device()
        self.reads_whole = not network.is_ours  # as its own pipeline does
        self.ours = np.array(meant)[:, None] == np.array(LABELS)
        network.eval().to(device, torch.bfloat16 if has_bfloat16(device) else torch.float32)
        self.logits = OnTorch(network, device, len(own), step=4)

    def __call__(self, passages: Sequence[Passage]) -> Chances:
        return np.asarray(softmax(self.logits(self.network.tokens(passages))) @ self.ours)

    def save(self, folder: Path) -> None:
        self.network.model.save_pretrained(folder)
        self.network.tokenizer.save_pretrained(folder)


def fine_tuned(base: str, passages: Sequence[Passage], chances: Chances, epochs: int) -> Classifier:
    names = dict(enumerate(LABELS))
    numbers = {label: at for at, label in names.items()}
    network = Transformer(
        base, base, id2label=names, label2id=numbers, ignore_mismatched_sizes=True
    )
    network.model.config.nia_hides_names = True
    # A third of the weights, and few texts can teach them little.
    network.model.get_input_embeddings().requires_grad_(False)
    rate = min(3e-5 * (768 / network.model.config.hidden_size) ** 2, 5e-4)
    fine_tune(network, network.tokens(passages, TRAINED_TOKENS), chances, epochs=epochs, rate=rate)
    return Classifier(network)
