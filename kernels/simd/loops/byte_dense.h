// A dense 8-bit layer with one row of inputs. It uses each weight once, so memory is its limit.
// These loops multiply unsigned inputs with stored weights, as DotUnsigned does.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/simd/isa.h"
#include "kernels/simd/loops/requantization_data.h"

namespace ethosu::simd {

struct DenseInput {
  const std::byte* bytes;
  int count;
  uint8_t flip;  // What makes them unsigned.
};

// A sum for each of `rows` rows of weights, each padded with zeros to whole vectors.
template <Isa>
void MultiplyEachRow(const DenseInput& input, const std::byte* weights, int rows, int32_t* sums);

// For an input after a ReLU, of which half or more is zero: the weights of those are never read.
struct SparseDense {
  // So many vectors of bytes, which fill at least a cache line, make a block of outputs.
  static constexpr int BlockVectors(int vector_bytes) { return vector_bytes == 16 ? 4 : 2; }
  // Each input is listed with an int32 and a byte.
  static constexpr size_t ListLength(int inputs) { return size_t{kMaxVectorBytes} + inputs; }

  int outputs;
  int32_t weight_offset;  // A weight less its stored byte.
  // Block by block, each with the weights of one input after another. The last block has just the
  // vectors that it needs, but whole rows.
  const std::byte* weights;
  // For each vector of bytes: what PackScales wrote, in Interleave's order, and what it returned.
  const std::byte* scales;
  const Scaling* scalings;
  ByteRange range;
};

template <Isa>
void MultiplySparsely(const SparseDense& layer, const DenseInput& input, int first_block,
                      int end_block, std::byte* scratch, std::byte* output);

}  // namespace ethosu::simd
