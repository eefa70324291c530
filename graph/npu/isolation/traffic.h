// Which bytes of a region a stream takes from before it, and which it leaves behind.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/npu/decoder.h"

namespace ethosu::npu {

inline constexpr int64_t kDmaAlignment = 16;

using Ranges = std::vector<ByteRange>;

// The stretches of indices that satisfy `test`, joined across gaps of up to `gap`.
template <class Test>
Ranges FindRanges(int64_t size, int64_t gap, const Test& test) {
  Ranges ranges;
  for (int64_t i = 0; i < size; ++i) {
    if (!test(i)) continue;
    if (ranges.empty() || i - ranges.back().end > gap) ranges.push_back({i, i});
    ranges.back().end = i + 1;
  }
  return ranges;
}

// Each list is in order, and has no overlaps.
struct Traffic {
  Ranges written;  // With the job's inputs.
  Ranges needed;   // It reads them before it writes them, or passes them on.
};

// Takes a byte of memory for each that the job has in the region.
Traffic FindTraffic(const Job& job, const Program& program, int region);

}  // namespace ethosu::npu
