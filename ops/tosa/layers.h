// The layers in kernels/ that TOSA's operators amount to, alone or with their neighbours.
#pragma once

#include <variant>
#include <vector>

#include "kernels/convolution.h"
#include "kernels/matmul.h"
#include "kernels/plain/window.h"
#include "kernels/pooling.h"
#include "ops/tosa/operands.h"

namespace ethosu::tosa {

using Layer = std::variant<kernels::IntegerConvolution, kernels::FloatConvolution,
                           kernels::Transposed<kernels::IntegerConvolution>,
                           kernels::Transposed<kernels::FloatConvolution>,
                           kernels::BatchMatMul<kernels::IntegerConvolution>,
                           kernels::IntegerPooling, kernels::FloatPooling>;

// The plain implementation, described as the layer that it is.
Operation LayerOperation(const Layer& layer);
// The other way round.
std::optional<Layer> LayerOf(const Operation& operation);

// Without a description. A layer that has no weights takes them from input 1.
Operation ConvolutionOperation(kernels::IntegerConvolution layer, const kernels::Sweep& sweep);
Operation ConvolutionOperation(kernels::FloatConvolution layer, const kernels::Sweep& sweep);

// Describes an integer convolution or matrix product that gives its sums as they are, in int32 or
// int64. No tuned kernel does that, so its layer is of use only with the RESCALE that follows.
struct Sums {
  Layer layer;
};

// output = range(multiplier × (input − input_zero_point)). A type is unsigned if the operator's
// flag says so, whatever the tensor's own is.
struct Rescale {
  DType input_type = DType::kInt32;
  DType output_type = DType::kInt8;
  int32_t input_zero_point = 0;
  std::vector<kernels::Multiplier> multipliers;  // One, or one for each index of the last axis.
  kernels::Rounding rounding = kernels::Rounding::kHalfUp;
  kernels::OutputRange range;
};

// The bounds of a CLAMP of integers.
Result<kernels::OutputRange> ReadClampRange(const Node& node, DType dtype);

}  // namespace ethosu::tosa
