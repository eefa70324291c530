"""Generators of graphs with one operator, on data for which TOSA defines the result."""

import math

import numpy as np

from tests.tosa.graphs import BITS

INTEGERS = ("INT8", "INT16", "INT32")
ACTIVATIONS = ("INT8", "INT16", "FP32")
ELEMENTS = ("BOOL", *INTEGERS, "FP32")
SUMS = {"INT8": "INT32", "INT16": "INT48", "FP32": "FP32"}

CASES = {}  # For each operator and type, a function of a graph and those two.


def cases(operators, *types):
    def register(function):
        CASES.update({(op, dtype): function for op in operators.split() for dtype in types})
        return function

    return register


def nan_mode(g):
    return g.choice("PROPAGATE", "IGNORE")


def with_specials(g, dtype, shape):
    """An input that, if of floats, has infinities and NaN."""
    values = g.values(dtype, shape)
    if dtype == "FP32":
        specials = g.rng.choice([np.nan, np.inf, -np.inf], shape)
        values = np.where(g.rng.random(shape) < g.choice(0.1, 0.7), specials, values)
    return g.feed(dtype, np.asarray(values, values.dtype if dtype != "FP32" else np.float32))


def broadcasting(g, count=2):
    """The output's shape, and then the inputs'."""
    shape = g.shape()
    shapes = [list(shape) for _ in range(count)]
    for axis in range(len(shape)):
        if g.rng.random() < 0.4:
            shapes[g.integer(0, count - 1)][axis] = 1
    return shape, *shapes


def window(g, taps, dilated):
    """The input's sizes, the output's, and the attributes of a window that covers exactly."""
    inputs, outputs, settings = [], [], {"pad": [], "stride": [], "dilation": []}
    for size in taps:
        stride, dilation = g.integer(1, 3), g.choice(1, 1, 2) if dilated else 1
        pad = g.integers(2, 0, size + 1 if dilated else size - 1)
        count = g.integer(1, 7)
        while (length := (count - 1) * stride + (size - 1) * dilation + 1 - sum(pad)) < 1:
            count += 1
        inputs.append(length)
        outputs.append(count)
        settings["pad"] += pad
        settings["stride"].append(stride)
        settings["dilation"].append(dilation)
    if not dilated:
        del settings["dilation"]
    return inputs, outputs, settings


def convolve(g, op, x, weights, shape, constant, **settings):
    operand = g.operand
    if constant:
        operand = lambda dtype, *more: g.constant(dtype, g.values(dtype, *more))  # noqa: E731
    sums = SUMS[x.dtype]
    weight_type = {"FP32": "FP32", "INT16": "INT8"}.get(x.dtype) or g.choice("INT8", "INT8", "INT4")
    bias_range = (-4, 4) if sums == "FP32" else (-30000, 30000)
    bias_shape = [g.choice(shape[-1], shape[-1], 1)]
    bias = operand(sums, bias_shape, *bias_range)
    weight_zero = g.choice(g.zero_point, lambda dtype: g.constant(dtype, [0]))(weight_type)
    operands = [x, operand(weight_type, weights), bias, g.zero_point(x.dtype), weight_zero]
    return g.add(op, operands, sums, shape, local_bound=False, acc_type=sums, **settings)


@cases("CONV2D CONV3D DEPTHWISE_CONV2D", *ACTIVATIONS)
def convolution(g, op, dtype, constant=False, before=None):
    """`before(shape)` gives the image in place of an input."""
    taps = g.integers(3 if op == "CONV3D" else 2, 1, 3)
    inputs, outputs, settings = window(g, taps, dilated=True)
    batch, depth, channels = g.integer(1, 2), g.integer(1, 20), g.integer(1, 20)
    weights = [channels, *taps, depth]
    if op == "DEPTHWISE_CONV2D":
        weights = [*taps, depth, g.choice(1, 1, 3)]
        channels = depth * weights[-1]
    shape = [batch, *inputs, depth]
    x = before(shape) if before else g.input(dtype, shape)
    return convolve(g, op, x, weights, [batch, *outputs, channels], constant, **settings)


@cases("TRANSPOSE_CONV2D", *ACTIVATIONS)
def transposed_convolution(g, op, dtype, constant=False):
    taps, strides, inputs = g.integers(2, 1, 4), g.integers(2, 1, 3), g.integers(2, 4, 7)
    pad = [g.integer(1 - taps[axis], g.choice(0, 0, 3)) for axis in (0, 0, 1, 1)]
    outputs = [
        (inputs[axis] - 1) * strides[axis] + taps[axis] + sum(pad[2 * axis : 2 * axis + 2])
        for axis in (0, 1)
    ]
    batch, depth, channels = g.integer(1, 2), g.integer(1, 20), g.integer(1, 20)
    x = g.input(dtype, [batch, *inputs, depth])
    shape = [batch, *outputs, channels]
    return convolve(
        g, op, x, [channels, *taps, depth], shape, constant, out_pad=pad, stride=strides
    )


@cases("MATMUL", *ACTIVATIONS)
def matmul(g, op, dtype, constant=False):
    batch, (rows, depth, columns) = g.integer(1, 2), g.integers(3, 1, 24)
    right = g.choice(g.feed, g.constant)(dtype, g.values(dtype, [batch, depth, columns]))
    operands = [
        g.input(dtype, [batch, rows, depth]),
        right,
        g.zero_point(dtype),
        g.zero_point(dtype),
    ]
    return g.add(op, operands, SUMS[dtype], [batch, rows, columns])


@cases("AVG_POOL2D MAX_POOL2D", *ACTIVATIONS)
def pooling(g, op, dtype, before=None):
    taps = g.integers(2, 1, 4)
    inputs, outputs, settings = window(g, taps, dilated=False)
    batch, depth = g.integer(1, 2), g.integer(1, 70)
    shape = [batch, *inputs, depth]
    if op == "MAX_POOL2D":
        operands = [before(shape) if before else with_specials(g, dtype, shape)]
        settings["nan_mode"] = nan_mode(g)
    else:
        x = before(shape) if before else g.input(dtype, shape)
        operands = [x, g.zero_point(dtype), g.zero_point(dtype)]
        settings["acc_type"] = "FP32" if dtype == "FP32" else "INT32"
    return g.add(op, operands, dtype, [batch, *outputs, depth], kernel=taps, **settings)


@cases("ADD SUB", "INT32", "FP32")
@cases("BITWISE_AND BITWISE_OR BITWISE_XOR", *INTEGERS)
@cases("LOGICAL_AND LOGICAL_OR LOGICAL_XOR", "BOOL")
@cases("POW", "FP32")
def binary(g, op, dtype):
    shape, a, b = broadcasting(g)
    bounds = (-(2**30), 2**30 - 1) if op in ("ADD", "SUB") and dtype == "INT32" else ()
    bounds = (0.1, 4) if op == "POW" else bounds
    g.add(op, [g.input(dtype, a, *bounds), g.operand(dtype, b, *bounds)], dtype, shape)


@cases("MAXIMUM MINIMUM", "INT32", "FP32")
def choice(g, op, dtype):
    shape, a, b = broadcasting(g)
    operands = [with_specials(g, dtype, a), with_specials(g, dtype, b)]
    g.add(op, operands, dtype, shape, nan_mode=nan_mode(g))


@cases("EQUAL GREATER GREATER_EQUAL", "INT32", "FP32")
def comparison(g, op, dtype):
    shape, *shapes = broadcasting(g)
    make = g.choice(lambda s: with_specials(g, dtype, s), lambda s: g.input(dtype, s, 0, 1))
    g.add(op, [make(each) for each in shapes], "BOOL", shape)


@cases("ARITHMETIC_RIGHT_SHIFT LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT", *INTEGERS)
def shift(g, op, dtype):
    shape, a, b = broadcasting(g)
    settings = {"round": g.choice(False, True)} if op == "ARITHMETIC_RIGHT_SHIFT" else {}
    g.add(
        op, [g.input(dtype, a), g.operand(dtype, b, 0, BITS[dtype] - 1)], dtype, shape, **settings
    )


@cases("INTDIV", "INT32")
def division(g, op, dtype):
    shape, a, b = broadcasting(g)
    divisors = g.values(dtype, b, 2, g.choice(9, 2**20)) * g.rng.choice([-1, 1], b)
    g.add(op, [g.input(dtype, a), g.feed(dtype, np.asarray(divisors, np.int32))], dtype, shape)


@cases("MUL", *INTEGERS, "FP32")
def product(g, op, dtype):
    shape, a, b = broadcasting(g)
    bits = g.choice(0, g.integer(1, 63)) if dtype == "INT32" else 0
    bounds = (-(2 ** min(bits - 1, 31)), 2 ** min(bits - 1, 31) - 1) if bits else ()
    operands = [g.input(dtype, a), g.operand(dtype, b, *bounds), g.constant("INT8", [bits])]
    g.add(op, operands, "FP32" if dtype == "FP32" else "INT32", shape)


@cases("SELECT", *ELEMENTS)
def select(g, op, dtype):
    shape, condition, a, b = broadcasting(g, 3)
    g.add(op, [g.input("BOOL", condition), g.input(dtype, a), g.operand(dtype, b)], dtype, shape)


@cases("ABS", "INT32", "FP32")
@cases("BITWISE_NOT", *INTEGERS)
@cases("LOGICAL_NOT", "BOOL")
@cases("IDENTITY", *ELEMENTS)
@cases("CEIL COS ERF EXP FLOOR LOG RECIPROCAL RSQRT SIGMOID SIN TANH", "FP32")
def unary(g, op, dtype):
    g.map(op, g.input(dtype, g.shape(), *((0.01, 9) if op in ("LOG", "RSQRT") else ())))


@cases("CLZ", "INT32")
def leading_zeros(g, op, dtype):
    shape = g.shape()
    g.map(op, g.feed(dtype, np.asarray(g.values(dtype, shape) >> g.values(dtype, shape, 0, 31))))


@cases("NEGATE", *INTEGERS, "FP32")
def negate(g, op, dtype):
    g.map(op, g.input(dtype, g.shape()), g.zero_point(dtype), g.zero_point(dtype))


@cases("CLAMP", *ACTIVATIONS)
def clamp(g, op, dtype):
    g.clamp(with_specials(g, dtype, g.shape()), *sorted(g.values(dtype, [2])), nan_mode(g))


@cases("TABLE", "INT8", "INT16")
def table(g, op, dtype):
    x = g.input(dtype, g.shape(2))
    entries = g.operand(dtype, [256]) if dtype == "INT8" else g.operand(dtype, [513], -16000, 16000)
    g.add(op, [x, entries], "INT8" if dtype == "INT8" else "INT32", x.shape)


@cases("CAST", *ELEMENTS)
def cast(g, op, dtype):
    x = g.input(dtype, g.shape(2))
    if dtype == "FP32":
        # Ties, and values past each type's range.
        g.feeds[0] = np.round(g.feeds[0] * 2 * g.choice(1, 100, 1e4, 1e9)) / 2
    for result in ELEMENTS:
        if result != dtype and {result, dtype} != {"BOOL", "FP32"}:
            g.outputs.append(g.add(op, [x], result, x.shape))


@cases("RESCALE", *INTEGERS, "INT48")
def rescale(g, op, dtype):
    shape = g.shape(1)
    result = g.choice(*INTEGERS)
    bits = min(BITS[dtype], 40) - 1
    x = g.input(dtype, shape, -(2**bits), 2**bits - 1)
    scale32 = dtype != "INT48" and g.choice(True, True, False)
    scale = 2.0 ** (min(BITS[result], 28) - bits - g.rng.uniform(0, 3, g.choice(None, shape[-1])))
    scale = np.minimum(scale, 1000)[()]
    side = g.choice(None, "input_unsigned", "output_unsigned")
    if side is None or max(BITS[dtype], BITS[result]) > 16:
        return g.rescale(x, result, scale, scale32=scale32)
    zero_points = [g.integer(-128, 127) if each == "INT8" else 0 for each in (dtype, result)]
    index = int(side == "output_unsigned")
    if (dtype, result)[index] == "INT16":
        zero_points[index] = g.choice(0, -32768)
    return g.rescale(x, result, scale, zero_points, scale32=scale32, **{side: True})


@cases("ARGMAX", *ACTIVATIONS)
@cases("REDUCE_MAX REDUCE_MIN", *INTEGERS, "FP32")
def extreme(g, op, dtype):
    x = with_specials(g, dtype, g.shape(1))
    axis = g.integer(0, len(x.shape) - 1)
    shape = x.shape[:axis] + ([] if op == "ARGMAX" else [1]) + x.shape[axis + 1 :]
    g.add(op, [x], "INT32" if op == "ARGMAX" else dtype, shape, axis=axis, nan_mode=nan_mode(g))


@cases("REDUCE_ALL REDUCE_ANY", "BOOL")
@cases("REDUCE_SUM", "INT32", "FP32")
@cases("REDUCE_PRODUCT", "FP32")
def reduction(g, op, dtype):
    x = g.input(dtype, g.shape(1), *((-(2**28), 2**28) if dtype == "INT32" else ()))
    axis = g.integer(0, len(x.shape) - 1)
    g.add(op, [x], dtype, [*x.shape[:axis], 1, *x.shape[axis + 1 :]], axis=axis)


@cases("CONCAT", *ELEMENTS)
def concat(g, op, dtype):
    shape = g.shape(1)
    axis = g.integer(0, len(shape) - 1)
    sizes = g.integers(g.integer(1, 4), 1, 4)
    parts = [g.input(dtype, [*shape[:axis], size, *shape[axis + 1 :]]) for size in sizes]
    g.add(op, parts, dtype, [*shape[:axis], sum(sizes), *shape[axis + 1 :]], axis=axis)


@cases("PAD RESHAPE REVERSE SLICE TILE TRANSPOSE", *ELEMENTS)
def move(g, op, dtype):
    x = g.input(dtype, g.shape(1, 4))
    rank, sizes = len(x.shape), np.array(x.shape)
    order = g.rng.permutation(rank).tolist()
    if op == "PAD":
        pad = g.values("INT32", [rank, 2], 0, 2)
        g.add(op, [x, g.sizes(pad.ravel()), g.operand(dtype, [1])], dtype, sizes + pad.sum(1))
    elif op == "RESHAPE":
        shape = g.choice([math.prod(x.shape)], [1, *sizes[order]])
        g.add(op, [x, g.sizes(shape)], dtype, shape)
    elif op == "REVERSE":
        g.map(op, x, axis=order[0])
    elif op == "SLICE":
        shape = g.rng.integers(1, sizes + 1)
        g.add(op, [x, g.sizes(g.rng.integers(sizes - shape + 1)), g.sizes(shape)], dtype, shape)
    elif op == "TILE":
        multiples = g.integers(rank, 1, 3)
        g.add(op, [x, g.sizes(multiples)], dtype, sizes * multiples)
    else:
        g.add(op, [x], dtype, sizes[order], perms=order)


@cases("GATHER SCATTER", *INTEGERS, "FP32")
def indexing(g, op, dtype):
    batch, rows, depth = g.integers(3, 1, 6)
    count = g.integer(1, rows)
    values = g.input(dtype, [batch, rows, depth])
    picked = np.array([g.rng.permutation(rows)[:count] for _ in range(batch)], np.int32)
    indices = g.feed("INT32", picked)
    if op == "GATHER":
        g.add(op, [values, indices], dtype, [batch, count, depth])
    else:
        g.map(op, values, indices, g.input(dtype, [batch, count, depth]))


@cases("RESIZE", *ACTIVATIONS)
def resize(g, op, dtype):
    x = g.input(dtype, [g.integer(1, 2), *g.integers(2, 2, 7), g.integer(1, 20)])
    scale, offsets, borders, outputs = [], [], [], []
    for size in x.shape[1:3]:
        unit = g.choice(g.integer(1, 9), g.integer(10, 2048))
        step = g.integer(-(-unit // 4), 3 * unit)
        offset = g.integer(-unit, unit - 1)
        count = (size * unit - 1 - offset) // step + 1
        scale += [unit, step]
        offsets.append(offset)
        borders.append((count - 1) * step + offset - (size - 1) * unit)
        outputs.append(count)
    mode = g.choice("NEAREST", "BILINEAR")
    operands = [x, g.sizes(scale), g.sizes(offsets), g.sizes(borders)]
    shape = [x.shape[0], *outputs, x.shape[3]]
    g.add(op, operands, dtype if mode == "NEAREST" else SUMS[dtype], shape, mode=mode)
