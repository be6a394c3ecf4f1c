"""Word embeddings that are learnt together with a bidirectional LSTM."""

from collections import Counter
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as loss_of

from nia.workers.prediction.walk import Fit, Rows
from nia.workers.text.devices import best_device
from nia.workers.text.words import words_of

WORDS, VOCABULARY, WIDTH, BATCH = 64, 20_000, 50, 64
MOST_EPOCHS, PATIENCE = 30, 3
"""It stops once the last fifth of the training days has not gained for so many epochs."""
FEWEST_STEPS = 20
"""In an epoch. A small sample is gone through several times."""


class Network(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, WIDTH, padding_idx=0)
        self.embedding.weight.data *= 0.1
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * WIDTH, 1))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        states, _ = self.lstm(self.embedding(ids))
        logits: torch.Tensor = self.head(states.amax(1))[:, 0]
        return logits


def lstm(samples: pd.DataFrame) -> Fit:
    told = samples["titles"] + " " + samples["openings"].str[: 20 * WORDS]
    texts = [words[:WORDS] for words in words_of(told.tolist())]

    def fit(known: Rows, went_up: NDArray[np.bool], asked: Rows) -> NDArray[Any]:
        cut, device = len(known) * 4 // 5, best_device()
        common = Counter(word for row in known[:cut] for word in texts[row]).most_common(VOCABULARY)
        ids = {word: at for at, (word, count) in enumerate(common, 2) if count > 1}

        def encoded(rows: Rows) -> torch.Tensor:
            padded = [
                [ids.get(w, 1) for w in texts[r]] + [0] * (WORDS - len(texts[r])) for r in rows
            ]
            return torch.tensor(padded, device=device)

        torch.manual_seed(0)
        network = Network(len(ids) + 2).to(device)
        wanted = torch.tensor(went_up, dtype=torch.float32, device=device)
        _train(network, encoded(known), wanted, cut)
        return _logits(network, encoded(asked)).sigmoid().cpu().numpy()

    return fit


def _train(network: Network, ids: torch.Tensor, wanted: torch.Tensor, cut: int) -> None:
    optimiser, losses, best = torch.optim.Adam(network.parameters(), 3e-3), list[float](), {}
    while len(losses) < MOST_EPOCHS and len(losses) - 1 - np.argmin([*losses, np.inf]) < PATIENCE:
        network.train()
        order = torch.cat([torch.randperm(cut) for _ in range(-(-FEWEST_STEPS * BATCH // cut))])
        for rows in torch.split(order, BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(loss_of(network(ids[rows]), wanted[rows]))
            optimiser.step()
        losses.append(float(loss_of(_logits(network, ids[cut:]), wanted[cut:])))
        if losses[-1] == min(losses):
            best = deepcopy(network.state_dict())
    network.load_state_dict(best)


def _logits(network: Network, ids: torch.Tensor) -> torch.Tensor:
    with torch.inference_mode():
        return torch.cat([network.eval()(part) for part in torch.split(ids, 512)])
