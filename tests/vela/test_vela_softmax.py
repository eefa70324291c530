"""`simd` runs the many layers of a compiled softmax as one, with the bytes of them all."""

import numpy as np
import pytest

from tests.conformance.model_builder import Model, Quant, Tensor
from tests.conformance.targets import first_difference
from tests.vela.compiler import Build, compile_model


@pytest.mark.parametrize("npu", ["ethos-u55-128", "ethos-u85-256"])
@pytest.mark.parametrize(("shape", "dtype"), [((1, 33, 33, 21), np.int8), ((1, 1001), np.uint8)])
def test_softmax_is_one_step(npu, shape, dtype, client, daemon, tmp_path):
    rng = np.random.default_rng(0)
    low = np.iinfo(dtype).min
    noise = rng.integers(low, low + 256, shape, dtype)
    # Lone peaks and equal values make sums that are powers of two, whose reciprocal saturates.
    peaks = np.where(rng.random(shape) < 2 / shape[-1], low + 255, noise // 8 + low // 2).astype(
        dtype
    )
    model = Model()
    x = model.main.input(noise, Quant(0.11, 3))
    y = Tensor(dtype, shape, Quant(1 / 256, low))
    model.main.outputs.append(model.main.op("SOFTMAX", [x], y, beta=1.0))
    compiled = compile_model(model.build(), Build(npu))

    inputs = [[noise], [peaks], [np.zeros_like(noise)]]
    layer_by_layer = client.run(compiled, inputs, "ref")
    assert first_difference(client.run(compiled, inputs, "simd"), layer_by_layer) is None

    (tmp_path / "softmax.tflite").write_bytes(compiled)
    report = daemon.cli_json("bench", "-n", tmp_path / "softmax.tflite", "--count", 1, "--profile")
    assert [step["operators"] for step in report["profile"]] == ["ethos-u softmax"]
