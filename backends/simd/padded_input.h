#pragma once

#include <optional>

#include "common/tensor_type.h"
#include "kernels/convolution.h"
#include "kernels/padding.h"

namespace ethosu::simd {

// `shape` with its window over the input of `padding`, whose output has the shape `padded`. Nothing
// unless that is the convolution's input, with a border on only its rows and columns.
inline std::optional<kernels::ConvolutionShape> BeforePadding(
    kernels::ConvolutionShape shape, const kernels::ConstantPadding& padding, const Shape& padded) {
  kernels::Extent& input = shape.input;
  const auto border = [&](int axis) { return padding.before[axis] + padding.after[axis]; };
  if (padded != Shape{input.batch, input.height, input.width, input.channels} || border(0) != 0 ||
      border(3) != 0) {
    return std::nullopt;
  }
  input.height -= border(1);
  input.width -= border(2);
  shape.window.y.pad += padding.before[1];
  shape.window.x.pad += padding.before[2];
  return shape;
}

}  // namespace ethosu::simd
