#include "kernels/plain/extremes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/plain/window.h"

namespace ethosu::kernels {
namespace {

bool KeepsFirst(FloatChoice choice, float first, float second) {
  return (choice.larger ? first >= second : first <= second) ||
         std::isnan(choice.nan_wins ? first : second);
}

float Pick(FloatChoice choice, float first, float second) {
  return KeepsFirst(choice, first, second) ? first : second;
}

void PickEach(FloatChoice choice, const float* next, int count, float* __restrict best) {
  for (int i = 0; i < count; ++i) best[i] = Pick(choice, best[i], next[i]);
}

}  // namespace

void Choose(FloatChoice choice, const LoopNest& loops, const float* a, const float* b,
            float* output) {
  MapPairs(loops, a, b, output, [choice](float x, float y) { return Pick(choice, x, y); });
}

void Choose(FloatChoice choice, AxisSplit shape, const float* input, float* output) {
  for (int block = 0; block < shape.outer; ++block, output += shape.inner) {
    const float* rows = input + block * shape.count * shape.inner;
    std::copy_n(rows, shape.inner, output);
    for (int k = 1; k < shape.count; ++k)
      PickEach(choice, rows + k * shape.inner, shape.inner, output);
  }
}

void Choose(FloatChoice choice, const PoolingShape& shape, const float* input, float* output,
            IndexRange elements) {
  ForEachBlock(shape, {}, elements, [&](const OutputBlock& block) {
    float* best = output + block.first_element;
    bool is_first = true;
    block.ForEachTap([&](int /*tap*/, int pixel) {
      const float* next = input + pixel + block.channels.begin;
      if (std::exchange(is_first, false)) {
        std::copy_n(next, block.channels.size(), best);
      } else {
        PickEach(choice, next, block.channels.size(), best);
      }
    });
  });
}

void FindChosen(FloatChoice choice, AxisSplit shape, const float* input, int32_t* output) {
  for (int at = 0; at < shape.outer * shape.inner; ++at) {
    const float* line = input + at / shape.inner * shape.count * shape.inner + at % shape.inner;
    int found = 0;
    for (int k = 1; k < shape.count; ++k) {
      if (!KeepsFirst(choice, line[found * shape.inner], line[k * shape.inner])) found = k;
    }
    output[at] = found;
  }
}

}  // namespace ethosu::kernels
