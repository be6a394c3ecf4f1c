"""The one training loop, for users' transformers and for the built-in model and its teacher."""

import random

import numpy as np
import torch
from numpy.typing import NDArray

from nia.workers.text.batches import Tokens
from nia.workers.text.devices import best_device, lowered

WARM_UP = 0.06


def fine_tune(
    model: torch.nn.Module,
    tokens: Tokens,
    chances: NDArray[np.floating],
    *,
    epochs: int,
    rate: float,
    batch: int = 32,
) -> None:
    """`model` takes ids and a mask, and gives logits. `chances` are the labels to learn."""
    shuffler, device = random.Random(0), best_device()
    torch.manual_seed(0)
    trained = [p for p in model.to(device).parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, weight_decay=0.01, fused=True)
    steps = epochs * -(-len(tokens) // batch)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda at: min((at + 1) / (WARM_UP * steps), (1 - at / steps) / (1 - WARM_UP), 1)
    )
    wanted = torch.as_tensor(chances, dtype=torch.float32, device=device)
    model.train()
    for _ in range(epochs):
        for rows in _batches(tokens, batch, shuffler):
            width = max(len(tokens[row]) for row in rows)
            padded = np.array([[*tokens[row], *[-1] * (width - len(tokens[row]))] for row in rows])
            ids = torch.as_tensor(padded, device=device)
            with lowered(device):
                logits = model(ids.clamp_min(0), (ids >= 0).long())
            torch.autograd.backward(torch.nn.functional.cross_entropy(logits.float(), wanted[rows]))
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad(set_to_none=False)  # new pages for each step cost a quarter more
    model.eval()


def _batches(tokens: Tokens, size: int, shuffler: random.Random) -> list[list[int]]:
    """Rows of about one length, which halves the padding, in a random order."""
    ordered = sorted(range(len(tokens)), key=lambda row: len(tokens[row]) + shuffler.gauss(0, 1.5))
    found = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    shuffler.shuffle(found)
    return found
