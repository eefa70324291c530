#pragma once

#include "kernels/simd/vector/vector.h"

namespace ethosu::simd {
namespace {

// An arithmetic for matrix_product.h, but for its Start and Finish: native bytes times int8.
struct ByteSteps {
  using Sum = I32;

  ETHOSU_INLINE static auto Broadcast(const std::byte* from) { return LoadRepeated(from); }
  ETHOSU_INLINE static Weights LoadWeights(const std::byte* from) {
    return AsWeights(Load<Bytes>(from));
  }
  ETHOSU_INLINE static Sum Step(Sum sum, auto inputs, Weights weights) {
    return Dot(sum, inputs, weights);
  }
};

}  // namespace
}  // namespace ethosu::simd
