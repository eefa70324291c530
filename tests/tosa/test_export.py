"""What `ethosu-cli export --tosa` writes gives the original's outputs on Arm's reference model."""

import json

import numpy as np
import pytest

from tests.conformance.case import all_generators, solve
from tests.conformance.model_builder import Model, Tensor
from tests.conformance.targets import first_difference
from tests.support.programs import DIGITS

# The operators that docs/tosa.md says are lowered, but for CAST, whose cases mix in other types.
LOWERED = """
ABS ADD ARG_MAX AVERAGE_POOL_2D BATCH_MATMUL BROADCAST_TO CEIL CONCATENATION CONV_2D COS
DEPTH_TO_SPACE DEPTHWISE_CONV_2D DEQUANTIZE DIV ELU EXP EXPAND_DIMS FLOOR FULLY_CONNECTED GELU
HARD_SWISH L2_POOL_2D LEAKY_RELU LOG LOGISTIC MAX_POOL_2D MAXIMUM MEAN MINIMUM MUL NEG PACK PAD
PADV2 PRELU QUANTIZE REDUCE_MAX REDUCE_MIN REDUCE_PROD RELU RELU6 RESHAPE RESIZE_BILINEAR
RESIZE_NEAREST_NEIGHBOR REVERSE_V2 RSQRT SIN SLICE SOFTMAX SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARE
SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SUB SUM TANH TILE TRANSPOSE TRANSPOSE_CONV UNPACK
"""


@pytest.mark.parametrize("op", LOWERED.split())
def test_generated_models(op, export, arm, client, reference, request):
    """Of each of the conformance suite's generators, one case for each type."""
    seed, long = request.config.getoption("--seed", 0), request.config.getoption("--long", False)
    exported = lowered = 0
    for generator in (item for item in all_generators() if item.op == op):
        done = set()
        for index in generator.indices(False):
            if generator.types[index] in done and not long:
                continue
            solved = solve(generator.draw(seed, index), reference)
            if (model := export(solved.model)) is None:
                continue
            exported += 1
            done.add(generator.types[index])
            inputs, expected = solved.inputs[0], solved.outputs[0]
            lowered += client.run(solved.model, [inputs], "tosa") is not None
            for name, answer in (
                ("Arm's model", arm.run_like(model, inputs, expected)),
                ("ref", client.run(model, [inputs])[0]),
            ):
                # Its TANH has only an absolute accuracy, and gives 0 for the smallest floats.
                if (generator.name, name) == ("far_floats-TANH", "Arm's model"):
                    continue
                fault = first_difference([answer], [expected], solved.tolerance, solved.steps)
                assert not fault, f"{generator.name}, case {index}, on {name}: {fault}"
    assert exported > 0 and lowered > 0


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
def test_a_cast_to_float(dtype, export, arm):
    values = np.array([np.iinfo(dtype).min, 1, np.iinfo(dtype).max], dtype)
    model = Model()
    x = model.main.input(values)
    model.main.outputs.append(model.main.op("CAST", [x], Tensor(np.float32, x.shape)))
    expected = [values.astype(np.float32)]
    assert not first_difference(
        [arm.run_like(export(model.build()), [values], expected)], [expected]
    )


def test_the_command_reports_what_it_wrote(cli, client, tmp_path):
    output = tmp_path / "out.tosa"
    done = cli("export", "--tosa", "-n", DIGITS / "digits.tflite", "-o", output, "--json")
    assert json.loads(done.stdout)["bytes"] == output.stat().st_size
    assert output.read_bytes()[4:8] == b"TOSA"
    assert "is a TOSA file already" in cli("export", "--tosa", output, check=False).stderr


def test_the_model_itself_is_never_replaced(cli, client, tmp_path):
    model = tmp_path / "misnamed.tosa"
    model.write_bytes(original := (DIGITS / "digits.tflite").read_bytes())
    assert "is the model itself" in cli("export", "--tosa", model, check=False).stderr
    assert model.read_bytes() == original
