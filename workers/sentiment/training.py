"""Fine-tune the built-in model: `python -m nia.workers.sentiment.training DATA WEIGHTS`.

With `--validate`, the validation splits are held out and scored, for choosing between recipes.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

import torch
from transformers import AutoTokenizer

from nia.workers.sentiment.datasets import SETS, Example, written_events
from nia.workers.sentiment.passages import LABELS, prepare
from nia.workers.text.base_model import MeanPooled, save_delta
from nia.workers.text.models import BASE

EPOCHS = 3
BATCH = 32
LEARNING_RATE = 1.2e-4
RUNS = ((0, False), (0, True), (1, True))
"""Each run's seed, and whether it sees the written events. The model is the mean of the runs,
which is steadier than any one. The events teach legal news, and cost a little on Twitter."""


def with_whole_texts(examples: list[Example]) -> list[Example]:
    """Where a text is equally good for all its companies, that is also its tone as a whole."""
    labels = defaultdict(set)
    for example in examples:
        if example.target:
            labels[example.text].add(example.label)
    whole = [
        Example(text, "", min(tones), "train") for text, tones in labels.items() if len(tones) == 1
    ]
    return examples + whole


def batches(examples: list[Example], shuffler: random.Random) -> list[list[Example]]:
    """Batches of about one length, which halves the padding, in a random order."""
    ordered = sorted(examples, key=lambda e: len(prepare(e.text)) + shuffler.gauss(0, 8))
    found = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    shuffler.shuffle(found)
    return found


def fine_tune(
    folder: Path, seed: int, with_events: bool, validate: bool
) -> tuple[MeanPooled, torch.nn.Linear]:
    torch.manual_seed(0)  # every run starts from the same head, or their mean would be noise
    shuffler = random.Random(seed)
    sets = {name: list(read(folder)) for name, read in SETS.items()}
    splits = ("train",) if validate else ("train", "validation")
    examples = with_whole_texts([e for found in sets.values() for e in found if e.split in splits])
    events = list(written_events(shuffler)) if with_events else []
    # A story's own tone is bad whoever brings the suit, so only the bad ones stand as whole texts.
    examples += events + [e._replace(target="") for e in events[::2] if e.label == "negative"]
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = MeanPooled()
    # The embeddings are half of the model. Frozen, they need not be shipped.
    model.bert.embeddings.requires_grad_(False)
    head = torch.nn.Linear(model.bert.config.hidden_size, len(LABELS))
    trained = [p for p in (*model.parameters(), *head.parameters()) if p.requires_grad]
    optimiser = torch.optim.AdamW(trained, LEARNING_RATE, weight_decay=0.01, fused=True)
    steps = EPOCHS * len(batches(examples, shuffler))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * steps), (steps - step) / (0.94 * steps))
    )
    has_bf16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def logits_and_labels(batch: list[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        texts = [prepare(e.text, e.target) for e in batch]
        tokens = tokenizer(texts, padding=True, truncation=True, max_length=96, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bf16):
            pooled = model(tokens["input_ids"], tokens["attention_mask"])
        return head(pooled.float()), torch.tensor([LABELS.index(e.label) for e in batch])

    for epoch in range(1, EPOCHS + 1):
        model.train()
        for batch in batches(examples, shuffler):
            loss = torch.nn.functional.cross_entropy(
                *logits_and_labels(batch), label_smoothing=0.05
            )
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        model.eval()
        for name, found in sets.items():
            if validate and (held_out := [e for e in found if e.split == "validation"]):
                with torch.no_grad():
                    scored = map(logits_and_labels, batches(held_out, shuffler))
                    right = sum(
                        int((logits.argmax(1) == labels).sum()) for logits, labels in scored
                    )
                print(f"epoch {epoch}: {name} validation {right / len(held_out):.3f}", flush=True)
    return model, head


def train(folder: Path, weights: Path, validate: bool) -> None:
    runs = [fine_tune(folder, *run, validate) for run in RUNS]
    for copies in zip(*(torch.nn.ModuleList(run).parameters() for run in runs), strict=True):
        copies[0].data = torch.stack([copy.data for copy in copies]).mean(0)
    save_delta(*runs[0], weights)


if __name__ == "__main__":
    train(Path(sys.argv[1]), Path(sys.argv[2]), "--validate" in sys.argv)
