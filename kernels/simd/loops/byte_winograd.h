// Winograd's F(4×4, 3×3) in integers: a patch of 4×4 outputs from 6×6 inputs, with 36 products of
// int16 for each pair of channels where the direct way has 144 of bytes.
//
// The weights' transform is scaled to whole numbers, which makes each sum 24² = 9 × 2^6 times too
// large. Sums wrap around at 2^32, where 9 has an inverse; so a true sum of 26 bits comes back
// whole.
#pragma once

#include "kernels/simd/loops/convolution.h"
#include "kernels/simd/loops/winograd_patches.h"

namespace ethosu::simd {

struct ByteWinograd {
  static constexpr int kSide = 4;
  static constexpr int kSpan = kSide + 2;
  static constexpr int kPoints = kSpan * kSpan;
  static constexpr int kGainBits = 6;
  static constexpr uint32_t kOddGain = 9;

  int pad_y;
  int pad_x;
  const std::byte* padding;  // A pixel of it.
  uint8_t flip;              // What makes the input unsigned.
  // For each vector of output channels: what PackScales wrote, and what it returned.
  const std::byte* scales;
  const Scaling* scalings;
  ByteRange range;
};

// Writes whole vectors of channels.
template <Isa>
void TransformBytePatches(const ByteWinograd& layer, const WinogradPatches& patches,
                          const std::byte* image, int16_t* points);

// int16 times int16, to whole vectors of int32.
template <Isa>
void MultiplyPoints(const MatrixProduct& product);

template <Isa>
void FinishBytePatches(const ByteWinograd& layer, const WinogradPatches& patches,
                       const int32_t* points, std::byte* image);

}  // namespace ethosu::simd
