// The register tiles of a MatrixProduct, for any arithmetic. An arithmetic is a class with:
//
//   Sum                                       the accumulator's vector type
//   Sum Start(block, vector)                  what it begins with
//   Broadcast(bytes), LoadWeights(bytes)      the two sides of a step
//   Sum Step(sum, broadcast, weights)
//   Finish<kRows, kVectors>(sums, block, row, output, stride)
//                                             writes the tile, whose first pixel is `row`;
//                                             `output` is that pixel's channel 0
#pragma once

#include "kernels/simd/loops/convolution.h"
#include "kernels/simd/vector/vector.h"

namespace ethosu::simd {
namespace {

template <int kRows, int kVectors, class Arithmetic>
ETHOSU_INLINE void MultiplyTile(const Arithmetic& arithmetic, const MatrixProduct& product,
                                const WeightBlock& block, int first_row) {
  typename Arithmetic::Sum sums[kRows][kVectors];
  const std::byte* windows[kRows];
  ETHOSU_UNROLL
  for (int row = 0; row < kRows; ++row) {
    windows[row] = product.input + product.window_offsets[first_row + row];
    ETHOSU_UNROLL
    for (int vector = 0; vector < kVectors; ++vector)
      sums[row][vector] = arithmetic.Start(block, vector);
  }

  const std::byte* packed = block.weights;
  const int32_t* step = block.step_offsets;
  const int32_t* const end = step + block.steps;
  // Everything is loaded a row ahead of its use: an in-order core would otherwise wait for it.
  ptrdiff_t offset = *step;
  auto inputs = arithmetic.Broadcast(windows[0] + offset);
  decltype(arithmetic.LoadWeights(packed)) weights[kVectors];
  ETHOSU_UNROLL
  for (int vector = 0; vector < kVectors; ++vector)
    weights[vector] = arithmetic.LoadWeights(packed + vector * kVectorBytes);
  do {
    const ptrdiff_t next_offset = *++step;
    packed += kVectors * kVectorBytes;
    ETHOSU_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const bool last = row + 1 == kRows;
      const auto next_inputs = arithmetic.Broadcast(last ? windows[0] + next_offset
                                                         : windows[(row + 1) % kRows] + offset);
      ETHOSU_UNROLL
      for (int vector = 0; vector < kVectors; ++vector) {
        sums[row][vector] = arithmetic.Step(sums[row][vector], inputs, weights[vector]);
        if (last) weights[vector] = arithmetic.LoadWeights(packed + vector * kVectorBytes);
      }
      inputs = next_inputs;
    }
    offset = next_offset;
  } while (step != end);

  arithmetic.template Finish<kRows, kVectors>(sums, block, first_row,
                                              product.output + first_row * product.output_stride,
                                              product.output_stride);
}

// Covers the pixels from `row` on. Rather than run a partial tile, the last one steps back and
// computes a few pixels again, unless smaller tiles cost less.
template <int kRows, int kVectors, class Arithmetic>
[[gnu::noinline]] void MultiplyRows(const Arithmetic& shared_arithmetic,
                                    const MatrixProduct& shared_product,
                                    const WeightBlock& shared_block, int row) {
  // Copies, which stores through a byte pointer cannot alias.
  const Arithmetic arithmetic = shared_arithmetic;
  const MatrixProduct product = shared_product;
  const WeightBlock block = shared_block;

  constexpr int kFewerRows = kRows > 4 ? 4 : 1;
  constexpr int kLeftToOthers = kRows == 1 ? 0 : kFewerRows;
  for (; product.pixels - row > kLeftToOthers && product.pixels >= kRows; row += kRows) {
    MultiplyTile<kRows, kVectors>(arithmetic, product, block, Min(row, product.pixels - kRows));
  }
  if constexpr (kRows > 1) {
    if (row < product.pixels) {
      MultiplyRows<kFewerRows, kVectors>(shared_arithmetic, shared_product, shared_block, row);
    }
  }
}

template <int kChannelsPerVector, int kVectors = kMaxBlockVectors, class Arithmetic>
ETHOSU_INLINE void MultiplyBlock(const Arithmetic& arithmetic, const MatrixProduct& product,
                                 const WeightBlock& block) {
  if constexpr (kVectors > 1) {
    if (block.channels <= (kVectors - 1) * kChannelsPerVector)
      return MultiplyBlock<kChannelsPerVector, kVectors - 1>(arithmetic, product, block);
  }
  constexpr int kRegisters = kVectors * sizeof(typename Arithmetic::Sum) / kVectorBytes;
  MultiplyRows<kTraits.tile_rows(kRegisters), kVectors>(arithmetic, product, block, 0);
}

template <int kChannelsPerVector = kLanes, class Arithmetic>
ETHOSU_INLINE void Multiply(const Arithmetic& arithmetic, const MatrixProduct& product) {
  for (int block = 0; block < product.block_count; ++block) {
    MultiplyBlock<kChannelsPerVector>(arithmetic, product, product.blocks[block]);
  }
}

}  // namespace
}  // namespace ethosu::simd
