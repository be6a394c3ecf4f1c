"""The one training loop, for users' transformers and for the built-in model and its teacher."""

import random
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from nia.workers.text.batches import Tokens
from nia.workers.text.devices import best_device, lowered

BATCH = 32
WARM_UP = 0.06


def fine_tune(
    model: torch.nn.Module,
    tokens: Tokens,
    chances: NDArray[np.floating],
    *,
    epochs: int,
    rate: float,
    after_epoch: Callable[[], object] = lambda: None,
) -> None:
    """`model` takes ids and a mask, and gives logits. `chances` are the labels to learn."""
    shuffler, device = random.Random(0), best_device()
    torch.manual_seed(0)
    trained = [p for p in model.to(device).parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, weight_decay=0.01, fused=True)
    steps = epochs * -(-len(tokens) // BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda at: min((at + 1) / (WARM_UP * steps), (1 - at / steps) / (1 - WARM_UP), 1)
    )
    wanted = torch.as_tensor(chances, dtype=torch.float32, device=device)
    for _ in range(epochs):
        model.train()
        for rows in _batches(tokens, shuffler):
            texts = [torch.tensor(tokens[row], device=device) for row in rows]
            ids = torch.nn.utils.rnn.pad_sequence(texts, batch_first=True, padding_value=-1)
            with lowered(device):
                logits = model(ids.clamp_min(0), (ids >= 0).long())
            torch.autograd.backward(torch.nn.functional.cross_entropy(logits.float(), wanted[rows]))
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad(set_to_none=False)  # new pages for each step cost a quarter more
        model.eval()
        after_epoch()


def _batches(tokens: Tokens, shuffler: random.Random) -> list[list[int]]:
    """Rows of about one length, which halves the padding, in a random order."""
    ordered = sorted(range(len(tokens)), key=lambda row: len(tokens[row]) + shuffler.gauss(0, 1.5))
    found = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    shuffler.shuffle(found)
    return found
