// Kernels that have nothing to pack: a function of a range of the layer's units.
#pragma once

#include <algorithm>
#include <functional>

#include "kernels/loop_nest.h"
#include "kernels/simd/kernel.h"
#include "kernels/simd/loops/pair_block.h"

namespace ethosu::simd {

struct Work {
  int units = 0;
  int64_t cost = 0;  // As Tiling counts it, if vectors had one lane.
  int grain = 1;
};

using RangeBody = std::function<void(Isa, const KernelMemory&, IndexRange)>;

Recipe RangeRecipe(int inputs, Work work, const RangeBody& body);

// Two inputs, and the output that they broadcast to.
struct PairShapes {
  Shape a;
  Shape b;
  Shape output;
};

// For a layer that spends about so many `instructions` on each vector of such pairs.
Recipe PairRecipe(const PairShapes& shapes, size_t element_bytes, int instructions,
                  const std::function<void(Isa, const PairBlock&)>& body);

template <class T>
const T* InputAt(const KernelMemory& memory, ptrdiff_t element, int input = 0) {
  return reinterpret_cast<const T*>(memory.inputs[input]) + element;
}

template <class T>
T* OutputAt(const KernelMemory& memory, ptrdiff_t element) {
  return reinterpret_cast<T*>(memory.outputs[0]) + element;
}

// Some neighbouring rows of a LoopNest, or a part of one row.
struct Block {
  int first;  // The number of its first element in the walk.
  int rows;
  int columns;
  kernels::Offsets start;
  kernels::Offsets row_steps;
};

// Visits the blocks that make up the elements `range` of the walk.
template <class Visit>
void ForEachBlock(const kernels::LoopNest& loops, IndexRange range, const Visit& visit) {
  const kernels::Loop& row = loops.row();
  for (int at = range.begin; at < range.end;) {
    Block block{at, 1, std::min(row.count - at % row.count, range.end - at), {}, {}};
    if (block.columns == row.count && !loops.outer().empty()) {
      const kernels::Loop& next = loops.outer()[0];
      block.rows = std::min((range.end - at) / row.count, next.count - at / row.count % next.count);
      block.row_steps = next.steps;
    }
    int rest = at;
    const auto place = [&](const kernels::Loop& loop) {
      for (size_t i = 0; i < block.start.size(); ++i)
        block.start[i] += rest % loop.count * loop.steps[i];
      rest /= loop.count;
    };
    place(row);
    std::ranges::for_each(loops.outer(), place);
    visit(block);
    at += block.rows * block.columns;
  }
}

}  // namespace ethosu::simd
