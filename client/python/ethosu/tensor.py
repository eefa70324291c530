"""A network's inputs and outputs, and arrays that fit them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class TensorInfo:
    """An input or output. Where it is quantised, real value = scale * (stored - zero point)."""

    name: str
    dtype: np.dtype[Any]
    shape: Shape
    """An output has -1 where only a run can tell."""
    open_shape: Shape
    """The shape with -1 where `input_shapes` can choose the size. Empty if it is fixed."""
    scales: tuple[float, ...]
    """None if it is not quantised, one for all of it, or one for each index of the axis."""
    zero_points: tuple[int, ...]
    quantized_axis: int

    def quantize(self, values: ArrayLike) -> Array:
        """Real values as the tensor stores them, rounded and saturated."""
        if not self._quantized:
            return np.asarray(values, self.dtype)
        scaled = np.asarray(values, np.float64) / self._along_axis(self.scales)
        if np.isnan(scaled).any():
            raise ValueError(f"{self._title} cannot hold NaN")
        # Halves go away from zero, as in the QUANTIZE operator. NumPy would take them to even.
        stored = np.trunc(scaled + np.copysign(0.5, scaled)) + self._along_axis(self.zero_points)
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(stored, limits.min, limits.max), self.dtype)

    def dequantize(self, stored: ArrayLike) -> Array:
        """The real values, as float32. Those of a tensor that is not quantised stay as they are."""
        if not self._quantized:
            return np.asarray(stored)
        centred = np.asarray(stored, np.float64) - self._along_axis(self.zero_points)
        return np.asarray(centred * self._along_axis(self.scales), np.float32)

    def conform(self, value: ArrayLike) -> Array:
        """`value` as a dense array of this input's type. Raises ValueError if it does not fit."""
        array = np.asarray(value, order="C")
        if array.shape != self.shape and _squeeze(array.shape) != _squeeze(self.shape):
            raise ValueError(f"{self._title} cannot take an array of shape {list(array.shape)}")
        if array.dtype == self.dtype:
            return array
        if self._may_convert(array, typed=hasattr(value, "dtype")):
            converted = array.astype(self.dtype)
            if self.dtype.kind in "fc" or np.array_equal(converted, array):
                return converted
        advice = "; its quantize() converts real values" if self._quantized else ""
        raise ValueError(f"{self._title} cannot take these {array.dtype.name} values{advice}")

    def _may_convert(self, array: Array, typed: bool) -> bool:
        """Not where the type suggests another scale, as uint8 pixels do for an int8 input."""
        if not typed:
            return array.dtype.kind in "biu" or array.dtype.kind == self.dtype.kind
        if self._quantized or self.dtype.itemsize == 1:
            return array.dtype.name == self.dtype.name
        return array.dtype.kind == self.dtype.kind

    @property
    def _quantized(self) -> bool:
        return bool(self.scales) and self.dtype.kind in "iu"

    @property
    def _title(self) -> str:
        return f"{self.name!r} ({self.dtype.name}{list(self.shape)})"

    def _along_axis(self, values: tuple[float, ...]) -> Array:
        if len(values) == 1:
            return np.asarray(values[0])
        return np.reshape(values, [-1] + [1] * (len(self.shape) - 1 - self.quantized_axis))


def _squeeze(shape: Shape) -> list[int]:
    return [size for size in shape if size != 1]
