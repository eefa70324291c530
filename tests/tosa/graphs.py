"""Describes TOSA graphs with random data, for Arm's serialiser to write."""

from dataclasses import dataclass

import numpy as np

ARRAY_TYPES = {
    "BOOL": np.bool_,
    "INT4": np.int8,
    "INT8": np.int8,
    "INT16": np.int16,
    "INT32": np.int32,
    "INT48": np.int64,
    "FP16": np.float16,
    "FP32": np.float32,
    "SHAPE": np.int64,
}
BITS = {"INT8": 8, "INT16": 16, "INT32": 32, "INT48": 48}


@dataclass
class Tensor:
    name: str
    dtype: str
    shape: list
    value: np.ndarray | None = None


class Graph:
    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        self.tensors = []
        self.operators = []
        self.inputs = []
        self.feeds = []
        self.outputs = []

    def parts(self):
        """Without outputs of its own, the graph has the last operator's."""
        tensors = [(item.name, item.dtype, item.shape, item.value) for item in self.tensors]
        outputs = [item.name for item in self.outputs] or self.operators[-1][2]
        return tensors, self.operators, [item.name for item in self.inputs], outputs

    def integer(self, low, high):
        """Both ends are included."""
        return int(self.rng.integers(low, high, endpoint=True))

    def integers(self, count, low, high):
        return [self.integer(low, high) for _ in range(count)]

    def choice(self, *options):
        return options[self.integer(0, len(options) - 1)]

    def shape(self, lowest_rank=0, highest_rank=5):
        return self.integers(self.integer(lowest_rank, highest_rank), 1, 5)

    def values(self, dtype, shape, low=None, high=None):
        """Over the whole of an integer type, unless bounds are given."""
        if dtype == "BOOL":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.startswith("FP"):
            low, high = (-4, 4) if low is None else (low, high)
            return np.asarray(self.rng.uniform(low, high, shape), ARRAY_TYPES[dtype])
        if dtype == "INT4":
            low, high = -7, 7
        elif low is None:
            low, high = -(2 ** (BITS[dtype] - 1)), 2 ** (BITS[dtype] - 1) - 1
        return np.asarray(self.rng.integers(low, high, shape, endpoint=True), ARRAY_TYPES[dtype])

    def tensor(self, dtype, shape, value=None):
        self.tensors.append(
            Tensor(f"tensor_{len(self.tensors)}", dtype, list(map(int, shape)), value)
        )
        return self.tensors[-1]

    def feed(self, dtype, value):
        self.inputs.append(self.tensor(dtype, value.shape))
        self.feeds.append(value)
        return self.inputs[-1]

    def input(self, dtype, shape, low=None, high=None):
        return self.feed(dtype, self.values(dtype, shape, low, high))

    def constant(self, dtype, value):
        value = np.asarray(value, ARRAY_TYPES[dtype])
        return self.tensor(dtype, value.shape, value)

    def operand(self, dtype, shape, low=None, high=None):
        """Mostly a constant, and at times an input."""
        make = self.feed if self.rng.random() < 0.25 and dtype != "INT4" else self.constant
        return make(dtype, self.values(dtype, shape, low, high))

    def sizes(self, values):
        return self.constant("SHAPE", values)

    def zero_point(self, dtype):
        return self.constant(dtype, [self.integer(-128, 127) if dtype == "INT8" else 0])

    def add(self, op, operands, dtype, shape, **settings):
        result = self.tensor(dtype, shape)
        self.operators.append((op, [item.name for item in operands], [result.name], settings))
        return result

    def map(self, op, x, *others, **settings):
        """For an operator whose result is like its first operand."""
        return self.add(op, [x, *others], x.dtype, x.shape, **settings)

    def clamp(self, x, low, high, nan_mode="PROPAGATE"):
        low, high = (list(np.array(end, ARRAY_TYPES[x.dtype]).tobytes()) for end in (low, high))
        return self.map("CLAMP", x, min_val=low, max_val=high, nan_mode=nan_mode)

    def rescale(self, x, dtype, scale, zero_points=None, rounding=None, **flags):
        """`scale` is a number, or an array with one for each channel."""
        scale32 = flags.pop("scale32", x.dtype != "INT48")
        fractions, exponents = np.frexp(np.atleast_1d(scale))
        bits = 31 if scale32 else 15
        if zero_points:
            ends = [
                self.constant(t, [z]) for t, z in zip((x.dtype, dtype), zero_points, strict=True)
            ]
        else:
            ends = [self.zero_point(x.dtype), self.zero_point(dtype)]
        if rounding is None:
            rounding = self.choice("SINGLE_ROUND", "DOUBLE_ROUND") if scale32 else "SINGLE_ROUND"
        operands = [
            x,
            self.constant("INT32" if scale32 else "INT16", np.floor(fractions * 2**bits)),
            self.constant("INT8", bits - exponents),
            *ends,
        ]
        settings = {"input_unsigned": False, "output_unsigned": False, **flags}
        settings.update(scale32=scale32, rounding_mode=rounding, per_channel=np.ndim(scale) > 0)
        return self.add("RESCALE", operands, dtype, x.shape, **settings)
