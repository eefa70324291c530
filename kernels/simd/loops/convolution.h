// The loops of a convolution, which is a product of packed weights and windows of the input.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/simd/isa.h"
#include "kernels/simd/loops/requantization_data.h"

namespace ethosu::simd {

// Each step multiplies so many bytes of a pixel's window with one lane of weights for each channel.
inline constexpr int kStepBytes = 4;
// Or twice as many, with two lanes for each channel. Wide vectors are then filled by layers with
// half as many channels, and need half as many loads of the input.
inline constexpr int kLongStepBytes = 8;
constexpr bool HasLongSteps(Isa isa) { return TraitsOf(isa).vector_bytes == kMaxVectorBytes; }

inline constexpr int kMaxBlockVectors = 4;

// The weights of up to kMaxBlockVectors vectors of output channels.
struct WeightBlock {
  const std::byte* channel_data;  // What the arithmetic needs besides weights: biases, scales.
  // The loop loads, but does not use, one step more: its weights and its offset, which is 0.
  const std::byte* weights;     // Step by step, each a whole number of vectors.
  const int32_t* step_offsets;  // In bytes, from the start of a window.
  int steps;
  int first_channel;
  int channels;
  Scaling scaling;
};

struct MatrixProduct {
  const WeightBlock* blocks;
  int block_count;
  const std::byte* input;
  const int32_t* window_offsets;  // In bytes, from `input`, for each pixel.
  int pixels;
  std::byte* output;
  ptrdiff_t output_stride;  // In bytes, from pixel to pixel.
  // For what else an arithmetic reads: the kernel's inputs, and where these pixels begin.
  const std::byte* const* operands;
  int first_pixel;
};

// Native bytes times int8 weights, requantised to bytes.
template <Isa>
void MultiplyBytes(const MatrixProduct& product, const ByteRange& range);

// Likewise, where HasLongSteps.
template <Isa>
void MultiplyBytesInLongSteps(const MatrixProduct& product, const ByteRange& range);

// Rows of an input with their padding written out. Sizes are in bytes.
struct PaddedRows {
  const std::byte* from;
  std::byte* to;  // One vector past the end may be overwritten.
  int rows_above;
  int rows;
  int rows_below;
  int left;
  int width;
  int pitch;  // Of the result. The input's is `width`.
  uint8_t fill;
  uint8_t flip;  // Bits to invert in each byte that is copied.
};

template <Isa>
void PadRows(const PaddedRows& rows);

}  // namespace ethosu::simd
