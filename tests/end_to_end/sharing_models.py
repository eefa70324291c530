"""Writes the two models of examples/sharing. They are untrained: only their length matters.

python -m tests.end_to_end.sharing_models
"""

from tests.conformance.model_builder import Model, Quant
from tests.npu import models
from tests.support.programs import ROOT


def convolutions(shape, count):
    model = Model()
    x = model.main.input(models.pattern(shape, 0), Quant(0.05, 2))
    for _ in range(count):
        x = models.convolve(model.main, "CONV_2D", x, (8, 3, 3, x.shape[3]), 0.1)
    model.main.outputs.append(x)
    return models.vela(model.build(), "--accelerator-config", models.U65)


if __name__ == "__main__":
    folder = ROOT / "examples" / "sharing"
    (folder / "wake_word.tflite").write_bytes(convolutions((1, 10, 8, 1), 1))
    (folder / "detector.tflite").write_bytes(convolutions((1, 16, 16, 3), 10))
