// Maxima and minima of floats, with a stated rule for NaN.
#pragma once

#include <cstdint>

#include "kernels/loop_nest.h"
#include "kernels/pooling.h"
#include "kernels/reduction.h"
#include "kernels/tiling.h"

namespace ethosu::kernels {

struct FloatChoice {
  bool larger = true;
  bool nan_wins = true;  // Otherwise the result is NaN only if all the values are.
};

// `loops` comes from LoopNest::Broadcast.
void Choose(FloatChoice choice, const LoopNest& loops, const float* a, const float* b,
            float* output);
// The axis holds at least one element.
void Choose(FloatChoice choice, AxisSplit shape, const float* input, float* output);
// Computes the output's `elements`. No window holds only padding.
void Choose(FloatChoice choice, const PoolingShape& shape, const float* input, float* output,
            IndexRange elements);

// The index along the axis of what Choose would give; of the first, if there are several.
void FindChosen(FloatChoice choice, AxisSplit shape, const float* input, int32_t* output);

}  // namespace ethosu::kernels
