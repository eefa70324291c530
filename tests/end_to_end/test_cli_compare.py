"""ethosu-cli compare."""

import json

import numpy as np
import pytest

from tests.conformance.model_builder import Model, Quant, Tensor
from tests.npu import models
from tests.support.programs import BIN, DIGITS


def compare(daemon, *words):
    done = daemon.cli("compare", *words, "--json", check=False)
    verdict = json.loads(done.stdout)
    assert done.returncode == (0 if verdict["same"] else 1)
    return verdict


def chain(path, addend):
    """((x + 1) + addend), and then no more than -100, which hides a small change."""
    model = Model()
    x = model.main.input(np.zeros(4, np.int32))
    for op, operand in [("ADD", [1] * 4), ("ADD", addend), ("MINIMUM", [-100] * 4)]:
        x = model.main.op(op, [x, operand], x.like([4]))
    model.main.outputs.append(x)
    path.write_bytes(model.build())
    return path


def test_backends_that_agree(daemon):
    verdict = compare(daemon, DIGITS / "digits.tflite", "-i", DIGITS / "seven.bin")
    assert verdict["same"]
    assert "simd" in verdict["placement"]
    assert verdict["tensors"] == verdict["against"]["ref"]


@pytest.mark.parametrize(("addend", "outputs_differ"), [(7, False), (-500, True)])
def test_names_the_first_tensor_whether_or_not_the_outputs_show_it(
    daemon, tmp_path, addend, outputs_differ
):
    words = chain(tmp_path / "a", [0, 0, addend, 0]), "--source", chain(tmp_path / "b", [0] * 4)
    verdict = compare(daemon, *words)
    assert verdict["outputs_differ"] == outputs_differ
    expected = {
        "operator": 1,
        "op": "ADD",
        "name": "g0t4",
        "only_when_fused": False,
        "differing": 1,
        "index": 2,
    }
    assert verdict["first"].items() >= (expected | {"value": 1 + addend, "expected": 1}).items()
    assert f"element 2 is {1 + addend}, not 1" in daemon.cli("compare", *words, check=False).stdout


def test_finds_a_fault_that_shows_only_when_fused(start_daemon, tmp_path):
    model = Model()
    x = model.main.input([0])
    for op in ["ABS", *["NEG"] * 5, "ABS"]:
        x = model.main.op(op, [x], x.like([1]))
    model.main.outputs.append(x)
    (tmp_path / "model").write_bytes(model.build())
    daemon = start_daemon("--plugins", BIN.parent / "faulty_plugins")
    first = compare(daemon, tmp_path / "model", "--backends", "misfused,ref")["first"]
    assert (first["operator"], first["backend"], first["value"]) == (3, "misfused", 1)
    assert first["only_when_fused"]


@pytest.mark.parametrize(("tolerance", "same"), [(3e-4, True), (1e-6, False)])
def test_floats_have_a_tolerance(daemon, tmp_path, tolerance, same):
    for name, factor in [("a", 1.0), ("b", 1.0001)]:
        model = Model()
        x = model.main.input([0.0] * 8)
        model.main.outputs.append(model.main.op("MUL", [x, [factor]], x.like([8])))
        (tmp_path / name).write_bytes(model.build())
    words = tmp_path / "a", "--source", tmp_path / "b", "--tolerance", tolerance
    assert compare(daemon, *words)["same"] == same


def test_the_npu_against_the_source(start_daemon, tmp_path):
    def write(name, scale):
        model = Model()
        x = model.main.input(models.pattern(models.SHAPE, 0), Quant(0.05, 2))
        x = models.convolve(model.main, "CONV_2D", x, (8, 3, 3, 4), 0.1)
        y = model.main.op("DEQUANTIZE", [x], Tensor(np.float32, x.shape))
        model.main.outputs.append(y)
        model.main.nodes[0].inputs[2].value *= scale
        (tmp_path / name).write_bytes(model.build())
        return tmp_path / name

    daemon = start_daemon("--device", f"sim:nxp:{models.U65}")
    source, other, compiled = write("a.tflite", 1), write("b.tflite", 3), tmp_path / "c.tflite"
    daemon.cli("compile", source, "-o", compiled, "--vela", models.VELA)
    assert compare(daemon, compiled)["same"]
    assert compare(daemon, compiled, "--source", source)["same"]
    first = compare(daemon, compiled, "--source", other)["first"]
    assert (first["op"], first["backend"], first["type"]) == ("ethos-u", "ethosu", "int8")


def test_refuses_an_unrelated_source(daemon, tmp_path):
    words = DIGITS / "digits.tflite", "--source", chain(tmp_path / "b", [0] * 4)
    done = daemon.cli("compare", *words, check=False)
    assert done.returncode == 1
    assert "its source takes int32[4]" in done.stderr
