"""The built-in model: MiniLM, with the difference that its training made."""

from collections.abc import Sequence
from pathlib import Path

from safetensors import safe_open

from nia.workers.sentiment.models.base import Chances, Model, softmax
from nia.workers.sentiment.passages import Passage

WEIGHTS = Path(__file__).parent / "weights.safetensors"
MAX_TOKENS = 96


class BuiltIn(Model):
    def __init__(self, weights: Path = WEIGHTS) -> None:
        from nia.workers.text.encoder import encoder

        self.encoder = encoder(weights)
        with safe_open(weights, "np") as stored:
            self.head, self.bias = map(stored.get_tensor, ("head.weight", "head.bias"))

    def __call__(self, passages: Sequence[Passage]) -> Chances:
        vectors = self.encoder([passage.hidden for passage in passages], MAX_TOKENS)
        return softmax(vectors.astype(float) @ self.head.T + self.bias)
