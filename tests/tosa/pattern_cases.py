"""Generators of the runs of operators that converters write for one layer, which `simd` joins."""

import math

import numpy as np

from tests.tosa.graphs import BITS
from tests.tosa.operator_cases import CASES, broadcasting, convolution, pooling


def finish(g, sums, dtype, typical, per_channel=False):
    """Scales sums of about this size to `dtype`, at times with a RESHAPE or a CLAMP on the way."""

    def at_times_reshaped(x):
        if g.rng.random() < 0.7 or not x.shape or x.dtype == "INT48":
            return x
        shape = [math.prod(x.shape[:-1]), x.shape[-1]]
        return g.add("RESHAPE", [x, g.sizes(shape)], x.dtype, shape)

    count = sums.shape[-1] if per_channel and g.choice(True, False) else None
    scale = 2.0 ** (BITS[dtype] - 2 + g.rng.uniform(-2, 0.5, count)) / typical
    x = g.rescale(at_times_reshaped(sums), dtype, scale)
    if g.rng.random() < 0.3:
        return x
    top = 2 ** (BITS[dtype] - 1) - 1
    return g.clamp(at_times_reshaped(x), g.integer(-top, 0), g.integer(0, top))


def trimmed(g, dtype):
    """Makes images by cutting rows and columns off the end of larger ones."""

    def make(shape):
        larger = [shape[0], shape[1] + g.integer(0, 2), shape[2] + g.integer(1, 2), shape[3]]
        operands = [g.input(dtype, larger), g.sizes([0] * 4), g.sizes(shape)]
        return g.add("SLICE", operands, dtype, shape)

    return make


def weighted(g, op, dtype):
    sums = CASES[op, dtype](g, op, dtype, constant=True)
    typical = 2 ** (BITS[dtype] + (BITS[dtype] if op == "MATMUL" else 8))
    finish(g, sums, dtype, typical, per_channel=op != "MATMUL")


def trimmed_convolution(g, op, dtype):
    sums = convolution(g, op, dtype, constant=True, before=trimmed(g, dtype))
    g.clamp(sums, 0, 6) if dtype == "FP32" else finish(g, sums, dtype, 2**16, per_channel=True)


def trimmed_pooling(g, op, dtype):
    g.clamp(pooling(g, op, dtype, before=trimmed(g, dtype)), -50, 90)


def widened(g, x, bits):
    """In one RESCALE, as ExecuTorch does it, or in two, as the converter does."""
    factor = g.choice(0.5, g.rng.uniform(0.01, 0.5))
    if g.choice(True, False):
        return g.rescale(x, "INT32", factor * 2.0**bits)
    return g.rescale(g.rescale(x, "INT32", 2.0**bits), "INT32", factor)


def arithmetic(g, op, dtype):
    shape, *shapes = broadcasting(g)
    inputs = [g.input(dtype, each) for each in shapes]
    if op == "MUL":
        operands = [*(g.rescale(x, "INT32", 1.0) for x in inputs), g.constant("INT8", [0])]
        return finish(g, g.add(op, operands, "INT32", shape), dtype, 4 ** (BITS[dtype] - 1))
    operands = [widened(g, x, 28 - BITS[dtype]) for x in inputs]
    return finish(g, g.add(op, operands, "INT32", shape), dtype, 2**26)


def mean(g, op, dtype):
    x = g.rescale(g.input(dtype, g.shape(3)), "INT32", 1.0)
    for axis in g.rng.permutation(len(x.shape))[:2].tolist():
        x = g.add(op, [x], "INT32", [*x.shape[:axis], 1, *x.shape[axis + 1 :]], axis=axis)
    finish(g, x, dtype, 2 ** (BITS[dtype] + 2))


def activation(g, op, dtype):
    """A leaky rectifier, or a gate: both are functions of one tensor."""
    x = g.input(dtype, [2, 300])
    if op == "MAXIMUM":
        slopes = [g.rescale(x, "INT32", slope) for slope in (g.rng.uniform(0.05, 1), 3.0)]
        return finish(g, g.map(op, *slopes, nan_mode="PROPAGATE"), dtype, 200)
    gate = g.map("TABLE", x, g.constant(dtype, g.values(dtype, [256])))
    lifted = g.map("ADD", g.rescale(x, "INT32", 1.0), g.constant("INT32", np.full([1, 1], 7)))
    product = g.map(op, lifted, g.rescale(gate, "INT32", 1.0), g.constant("INT8", [0]))
    return finish(g, product, dtype, 2**14)


PATTERNS = [
    (function, op, dtype)
    for function, operators, types in [
        (weighted, "CONV2D DEPTHWISE_CONV2D TRANSPOSE_CONV2D MATMUL", "INT8 INT16"),
        (trimmed_convolution, "CONV2D", "INT8 FP32"),
        (trimmed_pooling, "AVG_POOL2D MAX_POOL2D", "INT8"),
        (arithmetic, "ADD SUB MUL", "INT8 INT16"),
        (mean, "REDUCE_SUM", "INT8 INT16"),
        (activation, "MAXIMUM MUL", "INT8"),
    ]
    for op in operators.split()
    for dtype in types.split()
]
