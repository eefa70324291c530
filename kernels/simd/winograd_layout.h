// How Winograd's kernels cut an image into square patches of outputs.
#pragma once

#include <algorithm>

#include "common/integer_math.h"
#include "kernels/convolution.h"
#include "kernels/tiling.h"

namespace ethosu::simd {

inline bool HasWinogradWindow(const kernels::ConvolutionShape& shape) {
  const auto suits = [](const kernels::WindowAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return shape.groups == 1 && suits(shape.window.y) && suits(shape.window.x);
}

inline int PatchesPerImage(const kernels::Extent& output, int side) {
  return DivideUp(output.width, side) * DivideUp(output.height, side);
}

// Calls `run(image, first, count)` for `patches`, which count over all images.
template <class Run>
void ForEachRunOfPatches(kernels::IndexRange patches, int per_image, int most, const Run& run) {
  for (int patch = patches.begin, count = 0; patch < patches.end; patch += count) {
    count = std::min({most, patches.end - patch, per_image - patch % per_image});
    run(patch / per_image, patch % per_image, count);
  }
}

}  // namespace ethosu::simd
