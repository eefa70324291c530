"""Files that Arm's serialiser writes give the outputs of Arm's reference model, on each backend."""

import zlib

import numpy as np
import pytest

from tests.conformance.targets import first_difference
from tests.tosa.graphs import Graph
from tests.tosa.operator_cases import CASES
from tests.tosa.pattern_cases import PATTERNS

FLOAT_TOLERANCE = 2e-5
# The operators of the integer profile, less CONST, CONST_SHAPE and CUSTOM.
INTEGER_PROFILE = """
ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D MATMUL MAX_POOL2D TRANSPOSE_CONV2D CLAMP ADD
ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV LOGICAL_AND LOGICAL_LEFT_SHIFT
LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL SUB TABLE ABS BITWISE_NOT CLZ
LOGICAL_NOT NEGATE SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN
REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE TILE TRANSPOSE GATHER SCATTER RESIZE CAST RESCALE
IDENTITY
"""


@pytest.fixture
def check(arm, targets, request):
    """check(draw, count) compares the graphs that `draw(graph)` makes. See conformance's flags."""
    first = request.config.getoption("--seed", 0)
    factor = 20 if request.config.getoption("--long", False) else 1

    def run(draw, count):
        for index in range(count * factor):
            graph = Graph([first, zlib.crc32(request.node.name.encode()), index])
            draw(graph)
            model, expected = arm.solve(graph)
            if graph.operators[-1][-1].get("output_unsigned"):
                expected = [value.view(f"u{value.itemsize}") for value in expected]
            for target in targets:
                answers = target.run(model, [graph.feeds])
                if answers is None:  # The runtime took it, as its parameters come with each run.
                    answers = targets[0].run(model, [graph.feeds])
                fault = first_difference(answers, [expected], FLOAT_TOLERANCE)
                assert not fault, f"case {index}, {target.name}: {fault}\n{graph.operators}"

    return run


def test_the_cases_cover_the_integer_profile():
    assert {op for op, dtype in CASES if dtype != "FP32"} == set(INTEGER_PROFILE.split())


@pytest.mark.parametrize(("op", "dtype"), sorted(CASES))
def test_operator(check, op, dtype):
    check(lambda graph: CASES[op, dtype](graph, op, dtype), 12 if op == "RESCALE" else 4)


@pytest.mark.parametrize(("draw", "op", "dtype"), PATTERNS)
def test_pattern(check, draw, op, dtype):
    check(lambda graph: draw(graph, op, dtype), 8)


def test_an_average_of_a_huge_window_has_the_error_of_its_reciprocal(check):
    def draw(g):
        # Each channel's true average is as little below a tie as it can be.
        values = np.full([255 * 255, 4], [32700, 32000, 31000, 30000], np.int16)
        values[: 255 * 255 // 2] += 1
        x = g.feed("INT16", values.reshape(1, 255, 255, 4))
        zero = g.zero_point("INT16")
        window = {"kernel": [255, 255], "stride": [1, 1], "pad": [1, 0, 0, 0]}
        g.add("AVG_POOL2D", [x, zero, zero], "INT16", [1, 2, 1, 4], acc_type="INT32", **window)

    check(draw, 1)
