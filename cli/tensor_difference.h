#pragma once

#include <cstddef>
#include <optional>

#include "ethosu/tensor.h"

namespace ethosu::cli {

// Values are as stored, not dequantised. A complex number counts as two.
struct TensorDifference {
  size_t values = 0;
  size_t expected_values = 0;  // The rest is about as many as both have.
  size_t differing = 0;
  double largest = 0;
  // The first that differs.
  size_t index = 0;
  double value = 0;
  double expected = 0;
};

// Integers must be equal. Floats may be apart by `tolerance` times the expected tensor's Euclidean
// norm. Throws if the types differ.
std::optional<TensorDifference> Differ(const TensorInfo& tensor, const OutputTensor& output,
                                       const TensorInfo& expected_tensor,
                                       const OutputTensor& expected, double tolerance);

}  // namespace ethosu::cli
