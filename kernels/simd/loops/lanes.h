// Operations across the lanes of one vector.
#pragma once

#include <utility>

#include "kernels/simd/vector/vector.h"

namespace ethosu::simd {
namespace {

using Lanes = std::make_integer_sequence<int, kLanes>;

template <int... kLane>
ETHOSU_INLINE I32 Numbered(std::integer_sequence<int, kLane...> /*lanes*/) {
  return I32{kLane...};
}

ETHOSU_INLINE I32 LaneNumbers() { return Numbered(Lanes()); }

template <int kDistance, class Vector, int... kLane>
ETHOSU_INLINE Vector SwapLanes(Vector x, std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_shufflevector(x, x, (kLane ^ kDistance)...);
}

// All lanes combined, in every lane.
template <int kDistance = kLanes / 2, class Vector, class Combine>
ETHOSU_INLINE Vector Across(Vector x, const Combine& combine) {
  x = combine(x, SwapLanes<kDistance>(x, Lanes()));
  if constexpr (kDistance > 1) x = Across<kDistance / 2>(x, combine);
  return x;
}

template <int... kLane>
ETHOSU_INLINE U32 AddNeighbours(U32 a, U32 b, std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (2 * kLane)...) +
         __builtin_shufflevector(a, b, (2 * kLane + 1)...);
}

// The sums of each two lanes of `a`, and then of `b`.
ETHOSU_INLINE U32 AddNeighbours(U32 a, U32 b) { return AddNeighbours(a, b, Lanes()); }

// Wraps around.
ETHOSU_INLINE int32_t SumOfLanes(I32 x) {
  return static_cast<int32_t>(Across(As<U32>(x), [](U32 a, U32 b) { return a + b; })[0]);
}

}  // namespace
}  // namespace ethosu::simd
