// A reduction along several axes, as one along a single axis.
#pragma once

#include <optional>

#include "kernels/pooling.h"
#include "kernels/reduction.h"

namespace ethosu::ops {

// `kept` is `shape` with 1 for each axis that is reduced. Nothing if a kept axis lies between
// those.
inline std::optional<kernels::AxisSplit> AsAdjacent(const Shape& shape, const Shape& kept) {
  if (ElementCount(shape) == 0) return std::nullopt;
  kernels::AxisSplit split;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (kept[axis] == shape[axis]) {
      (split.count == 1 ? split.outer : split.inner) *= shape[axis];
    } else if (split.inner == 1) {
      split.count *= shape[axis];
    } else {
      return std::nullopt;
    }
  }
  return split;
}

inline kernels::PoolingShape PoolingAlong(const kernels::AxisSplit& split) {
  return {{split.outer, 1, split.count, split.inner},
          {split.outer, 1, 1, split.inner},
          {.x = {.taps = split.count}}};
}

}  // namespace ethosu::ops
