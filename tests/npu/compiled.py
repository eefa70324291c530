"""Compiled models with the outputs of their sources, as plain bytes for other processes."""

from dataclasses import dataclass

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.conformance.case import solve
from tests.npu.models import SELF_TEST, U65
from tests.vela.compiler import compile_model
from tests.vela.drawing import MICRO
from tests.vela.test_vela_differential import solve_by_micro
from tests.vela.test_vela_models import drawn, inputs_of, mended


@dataclass
class Compiled:
    name: str
    model: bytes
    inferences: list  # For each, the bytes of each input. State lasts from one to the next.
    expected: list


def as_bytes(inferences):
    return [[tensor.tobytes() for tensor in tensors] for tensors in inferences]


def small():
    """One operator, with one input and one output."""
    files = [
        (SELF_TEST / name).read_bytes() for name in (f"{U65}.tflite", "input.bin", "output.bin")
    ]
    return Compiled("small", files[0], [[files[1]]], [[files[2]]])


def generated(generator, seed, build, reference, op=None):
    case = drawn(generator, np.random.default_rng(seed), op)
    solved = solve_by_micro(case) if case.resolver == MICRO else solve(case, reference)
    name = f"{generator.__name__} {seed} {build}"
    model = compile_model(solved.model, build)
    return Compiled(name, model, as_bytes(solved.inputs), as_bytes(solved.outputs))


def published(folder, reference):
    model = (folder / "model.tflite").read_bytes()
    if not (folder / "source.tflite").exists():
        pair = [[[(folder / name).read_bytes()]] for name in ("input0.bin", "output0.bin")]
        return Compiled(folder.name, model, *pair)
    rng = np.random.default_rng(0)
    inputs = [inputs_of(model, rng) for _ in range(2)]
    source = schema.ModelT.InitFromPackedBuf((folder / "source.tflite").read_bytes(), 0)
    expected = reference.run(mended(source), inputs).outputs
    return Compiled(folder.name, model, as_bytes(inputs), as_bytes(expected))
