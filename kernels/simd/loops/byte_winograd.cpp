#include "kernels/simd/loops/byte_winograd.h"

#include "kernels/simd/loops/matrix_product.h"
#include "kernels/simd/loops/requantize.h"
#include "kernels/simd/loops/word_steps.h"

namespace ethosu::simd {
namespace {

constexpr int kSide = ByteWinograd::kSide;
constexpr int kSpan = ByteWinograd::kSpan;

// Each result is at most ten times an input, so two passes over bytes fit int16.
ETHOSU_INLINE void TransformSix(I16 (&d)[kSpan]) {
  const I16 even = d[4] - d[2];
  const I16 odd = (d[3] - d[1]) * 2;
  const I16 steep_even = d[4] - d[2] * 4;
  const I16 steep_odd = d[3] - d[1] * 4;
  d[0] = (d[0] - d[2]) * 4 + even;
  d[5] = d[5] - d[3] - odd * 2;
  d[1] = steep_even + steep_odd;
  d[2] = steep_even - steep_odd;
  d[3] = even + odd;
  d[4] = even - odd;
}

// The weights leave a factor of four at the last point to this, or they would not fit int16.
ETHOSU_INLINE void CombineSix(const U32 (&m)[kSpan], U32 (&out)[kSide]) {
  const U32 near_sum = m[1] + m[2];
  const U32 near_difference = m[1] - m[2];
  const U32 far_sum = m[3] + m[4];
  const U32 far_difference = (m[3] - m[4]) * 2;
  out[0] = m[0] + near_sum + far_sum;
  out[1] = near_difference + far_difference;
  out[2] = near_sum + far_sum * 4;
  out[3] = near_difference + (far_difference + m[5]) * 4;
}

struct PointArithmetic : WholeWords {
  template <int kRows, int kVectors>
  ETHOSU_INLINE static void Finish(Sum (&sums)[kRows][kVectors], const WeightBlock& block,
                                   int /*row*/, std::byte* output, ptrdiff_t stride) {
    output += block.first_channel * sizeof(int32_t);
    ETHOSU_UNROLL
    for (int row = 0; row < kRows; ++row) {
      ETHOSU_UNROLL
      for (int v = 0; v < kVectors; ++v)
        Store(output + row * stride + v * kVectorBytes, sums[row][v]);
    }
  }
};

// `bytes` has kLanes channels of each of kSide pixels.
[[gnu::noinline]] void StoreSome(std::byte* to, ptrdiff_t stride, Bytes bytes, int pixels,
                                 int channels) {
  const Bytes copy[2] = {bytes, bytes};
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const std::byte* from = reinterpret_cast<const std::byte*>(copy) + pixel * kLanes;
    StoreFirst(to + pixel * stride, Load<Bytes>(from), channels);
  }
}

// One vector of channels, which `points` and `image` are at, and of which `channels` exist.
template <Scaling kScaling>
void FinishChannels(const WinogradPatches patches, const std::byte* scales, const ByteRange& range,
                    const int32_t* points, std::byte* image, int channels) {
  constexpr uint32_t kInverse = 954437177;
  static_assert(kInverse * ByteWinograd::kOddGain == 1);
  const auto start = Load<U32>(scales);
  const ChannelScaler<kScaling> scale(scales);
  const Narrower<kScaling> narrow(range);
  const ptrdiff_t stride = patches.channels;
  ForEachPatch<kSide>(patches, [&](ptrdiff_t index, int y, int x) ETHOSU_INLINE_LAMBDA {
    const int32_t* from = points + index * patches.patch_stride;
    U32 columns[kSpan][kSide];
    ETHOSU_UNROLL
    for (int column = 0; column < kSpan; ++column) {
      U32 m[kSpan];
      ETHOSU_UNROLL
      for (int row = 0; row < kSpan; ++row, from += patches.point_stride) m[row] = Load<U32>(from);
      CombineSix(m, columns[column]);
    }
    ETHOSU_UNROLL
    for (int row = 0; row < kSide; ++row) {
      if (y + row == patches.height) break;
      U32 m[kSpan];
      ETHOSU_UNROLL
      for (int column = 0; column < kSpan; ++column) m[column] = columns[column][row];
      U32 sums[kSide];
      CombineSix(m, sums);
      const auto scaled = [&](int i) ETHOSU_INLINE_LAMBDA {
        const I32 sum = As<I32>(sums[i] * kInverse) >> ByteWinograd::kGainBits;
        return scale(As<I32>(As<U32>(sum) + start));
      };
      const Bytes bytes = narrow(scaled(0), scaled(1), scaled(2), scaled(3));
      std::byte* to = image + (ptrdiff_t{y + row} * patches.width + x) * stride;
      if (channels == kLanes && x + kSide <= patches.width) {
        StoreParts<kLanes>([&](int i) ETHOSU_INLINE_LAMBDA { return to + i * stride; }, bytes);
      } else {
        StoreSome(to, stride, bytes, Min(kSide, patches.width - x), channels);
      }
    }
  });
}

}  // namespace

// Points count column by column.
template <>
void TransformBytePatches<kIsa>(const ByteWinograd& layer, const WinogradPatches& shared_patches,
                                const std::byte* image, int16_t* points) {
  const WinogradPatches patches = shared_patches;
  const I16 flip = Splat<I16>(int16_t{layer.flip});
  ForEachPatch<kSide>(patches, [&](ptrdiff_t index, int y, int x) ETHOSU_INLINE_LAMBDA {
    const std::byte* pixels[kSpan][kSpan];
    for (int row = 0; row < kSpan; ++row) {
      ETHOSU_UNROLL
      for (int column = 0; column < kSpan; ++column) {
        const ptrdiff_t top = y + row - layer.pad_y;
        const ptrdiff_t left = x + column - layer.pad_x;
        const bool inside = top >= 0 && top < patches.height && left >= 0 && left < patches.width;
        pixels[row][column] =
            inside ? image + (top * patches.width + left) * patches.channels : layer.padding;
      }
    }
    for (int channel = 0; channel < patches.channels; channel += 2 * kLanes) {
      I16 rows[kSpan][kSpan];
      ETHOSU_UNROLL
      for (int row = 0; row < kSpan; ++row) {
        ETHOSU_UNROLL
        for (int column = 0; column < kSpan; ++column) {
          rows[row][column] = WidenToWords(pixels[row][column] + channel) ^ flip;
        }
        TransformSix(rows[row]);
      }
      int16_t* to = points + index * patches.patch_stride + channel;
      ETHOSU_UNROLL
      for (int column = 0; column < kSpan; ++column) {
        I16 d[kSpan];
        ETHOSU_UNROLL
        for (int row = 0; row < kSpan; ++row) d[row] = rows[row][column];
        TransformSix(d);
        ETHOSU_UNROLL
        for (int row = 0; row < kSpan; ++row, to += patches.point_stride) Store(to, d[row]);
      }
    }
  });
}

template <>
void MultiplyPoints<kIsa>(const MatrixProduct& product) {
  Multiply(PointArithmetic(), product);
}

template <>
void FinishBytePatches<kIsa>(const ByteWinograd& layer, const WinogradPatches& patches,
                             const int32_t* points, std::byte* image) {
  [[maybe_unused]] const RoundingDown rounding;
  for (int channel = 0; channel < patches.channels; channel += kLanes) {
    const int vector = channel / kLanes;
    WithScaling(layer.scalings[vector], [&]<Scaling kScaling>() ETHOSU_INLINE_LAMBDA {
      FinishChannels<kScaling>(patches, layer.scales + vector * kScaleVectors * kVectorBytes,
                               layer.range, points + channel, image + channel,
                               Min(kLanes, patches.channels - channel));
    });
  }
}

}  // namespace ethosu::simd
