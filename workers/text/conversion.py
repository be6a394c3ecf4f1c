"""MiniLM for OpenVINO, made once. Later runs need no torch and no network."""

import sys
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nia.contracts.base import fingerprint
from nia.infra import settings
from nia.infra.locks import locked
from nia.workers.text.batches import batches
from nia.workers.text.models import BASE, digest

CALIBRATION = Path(__file__).with_name("calibration.txt")
"""Model-written sentences, whose activations set the ranges of the int8 model."""
SMOOTHING = 0.6
"""SmoothQuant's alpha (Xiao et al., 2023). It kept scores closest to the float model's."""


def prepared(delta: Path | None, in_int8: bool) -> Path:
    """The folder of the tokenizer and the model, which is `in_int8` only where that pays."""
    in_int8 = in_int8 and _has_vnni()
    recipe = in_int8 and (digest(CALIBRATION), SMOOTHING)
    key = fingerprint(BASE, delta and digest(delta), version("openvino"), recipe)
    folder = settings.cache() / f"minilm-{key}"
    with locked(folder.with_suffix(".lock")):
        if not (folder / "ready").exists():
            from nia.workers.text.base_model import base_tokenizer

            folder.mkdir(exist_ok=True)
            base_tokenizer().save(str(folder / "tokenizer.json"))
            model = converted(delta)
            model = _quantised(model, folder) if in_int8 else model
            quiet_openvino().save_model(model, folder / "model.xml", compress_to_fp16=False)
            (folder / "ready").touch()
    return folder


def quiet_openvino() -> Any:
    # OpenVINO and NNCF report to their makers, unless their telemetry package cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def _has_vnni() -> bool:
    """Without these instructions, int8 is slower than float32."""
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and "_vnni" in cpu.read_text()


def converted(delta: Path | None) -> Any:
    import torch

    from nia.workers.text.base_model import MeanPooled

    padded, any_shape = torch.tensor([[1, 1, 1], [1, 1, 0]]), [torch.export.Dim.DYNAMIC] * 2
    program = torch.export.export(
        MeanPooled(delta).eval(), (padded * 100, padded), dynamic_shapes=(any_shape, any_shape)
    )
    return quiet_openvino().convert_model(program)


def _quantised(model: Any, folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    found = tokenizer.encode_batch(CALIBRATION.read_text().splitlines())
    examples = [inputs for _, *inputs in batches([text.ids for text in found], 1, 1)]
    with redirect_stdout(None):
        import nncf

        alphas = nncf.AdvancedSmoothQuantParameters(matmul=SMOOTHING)
        return nncf.quantize(
            model,
            nncf.Dataset(examples),
            model_type=nncf.ModelType.TRANSFORMER,
            subset_size=len(examples),
            advanced_parameters=nncf.AdvancedQuantizationParameters(smooth_quant_alphas=alphas),
        )
