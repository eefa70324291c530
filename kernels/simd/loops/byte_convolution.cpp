#include "kernels/simd/loops/byte_steps.h"
#include "kernels/simd/loops/lanes.h"
#include "kernels/simd/loops/matrix_product.h"
#include "kernels/simd/loops/requantize.h"

namespace ethosu::simd {
namespace {

// The vector's parts, of kWidth bytes each, go `stride` apart.
template <int kWidth>
ETHOSU_INLINE void StorePixels(std::byte* to, ptrdiff_t stride, Bytes bytes) {
  if (kWidth == kVectorBytes || stride == kWidth) return Store(to, bytes);
  StoreParts<kWidth>([&](int part) ETHOSU_INLINE_LAMBDA { return to + part * stride; }, bytes);
}

class ByteArithmetic : public ByteSteps {
 public:
  explicit ByteArithmetic(const ByteRange& range) : range_(range) {}

  ETHOSU_INLINE static Sum Start(const WeightBlock& block, int vector) {
    return Load<I32>(Scales(block, vector));
  }

  template <int kRows, int kVectors>
  ETHOSU_INLINE void Finish(Sum (&sums)[kRows][kVectors], const WeightBlock& block, int /*row*/,
                            std::byte* output, ptrdiff_t stride) const {
    WithScaling(block.scaling, [&]<Scaling kScaling>() ETHOSU_INLINE_LAMBDA {
      ETHOSU_UNROLL
      for (int vector = 0; vector < kVectors; ++vector) {
        const ChannelScaler<kScaling> scale(Scales(block, vector));
        ETHOSU_UNROLL
        for (int row = 0; row < kRows; ++row) sums[row][vector] = scale(sums[row][vector]);
      }
      Write(Narrower<kScaling>(range_), sums, block.channels, output + block.first_channel, stride);
    });
  }

 private:
  ETHOSU_INLINE static const std::byte* Scales(const WeightBlock& block, int vector) {
    return block.channel_data + vector * kScaleVectors * kVectorBytes;
  }

  template <class Narrow, int kRows, int kVectors>
  ETHOSU_INLINE static void Write(const Narrow& narrow, Sum (&values)[kRows][kVectors],
                                  int channels, std::byte* output, ptrdiff_t stride) {
    // Narrowing takes four vectors, which for a narrow block come from several pixels.
    constexpr int kPixels = 4 / kVectors;
    if constexpr (4 % kVectors == 0 && kRows % kPixels == 0) {
      if (channels == kVectors * kLanes) {
        ETHOSU_UNROLL
        for (int row = 0; row < kRows; row += kPixels) {
          const auto at = [&](int i) ETHOSU_INLINE_LAMBDA {
            return values[row + i / kVectors][i % kVectors];
          };
          StorePixels<kVectors * kLanes>(output + row * stride, stride,
                                         narrow(at(0), at(1), at(2), at(3)));
        }
        return;
      }
    }
    ETHOSU_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const auto at = [&](int i) ETHOSU_INLINE_LAMBDA { return values[row][i % kVectors]; };
      StoreFirst(output + row * stride, narrow(at(0), at(1), at(2), at(3)), channels);
    }
  }

  ByteRange range_;
};

class LongStepArithmetic : public ByteArithmetic {
 public:
  using ByteArithmetic::ByteArithmetic;

  ETHOSU_INLINE static Sum Start(const WeightBlock& /*block*/, int /*vector*/) { return Sum{}; }
  ETHOSU_INLINE static Activations Broadcast(const std::byte* from) {
    return AsActivations(As<Bytes>(Splat<U64>(Load<uint64_t>(from))));
  }

  template <int kRows, int kHalves>
  ETHOSU_INLINE void Finish(Sum (&halves)[kRows][kHalves], const WeightBlock& block, int row,
                            std::byte* output, ptrdiff_t stride) const {
    constexpr int kVectors = (kHalves + 1) / 2;
    Sum sums[kRows][kVectors];
    ETHOSU_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      const int vector = i % kVectors;
      const Sum(&pixel)[kHalves] = halves[i / kVectors];
      sums[i / kVectors][vector] =
          As<I32>(As<U32>(ByteArithmetic::Start(block, vector)) +
                  AddNeighbours(As<U32>(pixel[2 * vector]),
                                As<U32>(pixel[Min(2 * vector + 1, kHalves - 1)])));
    }
    ByteArithmetic::Finish(sums, block, row, output, stride);
  }
};

}  // namespace

template <>
void MultiplyBytes<kIsa>(const MatrixProduct& product, const ByteRange& range) {
  [[maybe_unused]] const RoundingDown rounding;
  Multiply(ByteArithmetic(range), product);
}

template <>
void MultiplyBytesInLongSteps<kIsa>(const MatrixProduct& product, const ByteRange& range) {
  if constexpr (HasLongSteps(kIsa)) Multiply<kLanes / 2>(LongStepArithmetic(range), product);
}

}  // namespace ethosu::simd
