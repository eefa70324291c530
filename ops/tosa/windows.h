#pragma once

#include "kernels/pooling.h"
#include "ops/layers/window.h"
#include "ops/node_context.h"

namespace ethosu::tosa {

// Of level 8K. Tuned kernels write padding out, so we hold every file to it.
inline constexpr int kMaxWindow = 8192;

struct SlidingWindow {
  ops::WindowAxes axes;
  Shape output;  // With the input's channels.
};

// From the attributes "pad", "stride" and, if `dilated`, "dilation". Input 0 has an axis for each
// of `taps`, between its batch and its channels.
Result<SlidingWindow> ReadWindow(const ops::NodeContext& node, const Shape& taps, bool dilated);

// Whether AVG_POOL2D, which multiplies by a reciprocal, gives what this average gives.
bool DividesExactly(const kernels::IntegerPooling& layer);

}  // namespace ethosu::tosa
