#pragma once

#include "backends/tosa/lowering/node_lowering.h"

namespace ethosu::tosa {

// An image and its padding, which the windows cover exactly, as TOSA requires.
struct CoveredImage {
  TensorId image;
  Attributes::Value pad;
  Attributes::Value stride;
};

Shape ShapeOf(const kernels::Extent& extent);

// `image` has the elements of `input`. What no window reads is cut off.
CoveredImage Cover(Builder& graph, TensorId image, const kernels::Extent& input,
                   const kernels::Extent& output, const kernels::Window& window);

// For inputs of `dtype`.
AccumulatorType AccumulatorOf(DType dtype);

}  // namespace ethosu::tosa
