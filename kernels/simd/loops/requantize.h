// Sums to bytes, on vectors.
#pragma once

#include "kernels/simd/loops/requantization_data.h"
#include "kernels/simd/vector/vector.h"

namespace ethosu::simd {
namespace {

ETHOSU_INLINE IntegerScale<I32> SplatScale(const IntegerScale<int32_t>& scale) {
  return {Splat<I32>(scale.value), Splat<I32>(scale.right), Splat<I32>(scale.left),
          Splat<I32>(scale.term)};
}

ETHOSU_INLINE I32 Scale(I32 x, const IntegerScale<I32>& scale) {
  const I32 high =
      MultiplyHigh(As<I32>(As<U32>(x) << As<U32>(scale.left)), scale.value, scale.term);
  const I32 ties_away = (scale.term != 0) & (scale.right != 0);
  return RoundingShift(high + ((high >> 31) & ties_away), scale.right);
}

// Scales the sums of one vector of channels, as PackScales wrote it. Needs a RoundingDown.
template <Scaling kScaling>
class ChannelScaler {
 public:
  explicit ChannelScaler(const std::byte* packed)
      : fields_{Field(packed, 1), Field(packed, 2), Field(packed, 3), Field(packed, 4)} {}

  ETHOSU_INLINE I32 operator()(I32 sums) const {
    if constexpr (kScaling == Scaling::kGeneral) {
      return Scale(sums, fields_);
    } else if constexpr (kTraits.scales_in_float) {
      const auto scale = As<FloatScale<F32>>(fields_);
      const F32 x = ToFloat(sums);
      if constexpr (kScaling == Scaling::kRectified)
        return Floor(MultiplyAddDown(x, scale.high, scale.offset));
      const F32 offset = sums < 0 ? scale.negative_offset : scale.offset;
      return Floor(MultiplyAddDown(x, scale.high, MultiplyAddDown(x, scale.low, offset)));
    } else {
      I32 high = MultiplyHigh(sums, fields_.value, Splat<I32>(1 << 30));
      if constexpr (kScaling != Scaling::kRectified) high += (high & -fields_.right) >> 31;
      return RoundingShift(high, fields_.right);
    }
  }

 private:
  ETHOSU_INLINE static I32 Field(const std::byte* packed, int index) {
    return Pinned(Load<I32>(packed + index * kVectorBytes));
  }

  IntegerScale<I32> fields_;
};

// Adds the zero point to four vectors of scaled values and clamps them to one of bytes.
template <Scaling kScaling = Scaling::kGeneral>
class Narrower {
 public:
  explicit Narrower(const ByteRange& range)
      : zero_point_(Splat<I16>(int16_t{range.zero_point})),
        min_(Splat<Bytes>(range.min)),
        max_(Splat<Bytes>(range.max)),
        flip_(Splat<Bytes>(range.flip)) {}

  ETHOSU_INLINE Bytes operator()(I32 a, I32 b, I32 c, I32 d) const {
    return InLaneOrder(Interleaved(a, b, c, d));
  }

  // For vectors in the order that Interleave gives.
  ETHOSU_INLINE Bytes Interleaved(I32 a, I32 b, I32 c, I32 d) const {
    if constexpr (kScaling == Scaling::kRectified) {
      const Bytes bytes = NarrowToBytes(NarrowToWords(a, b), NarrowToWords(c, d));
      return kTraits.unsigned_activations ? bytes : bytes ^ 0x80;
    }
    const Bytes bytes = NarrowToBytes(AddSaturating(NarrowToWords(a, b), zero_point_),
                                      AddSaturating(NarrowToWords(c, d), zero_point_));
    return Min(Max(bytes, min_), max_) ^ flip_;
  }

 private:
  I16 zero_point_;
  Bytes min_;
  Bytes max_;
  Bytes flip_;
};

ETHOSU_INLINE I32 Within(I32 x, int32_t min, int32_t max) {
  return Min(Max(x, Splat<I32>(min)), Splat<I32>(max));
}

// Calls `body.operator()<kScaling>()`.
template <class Body>
ETHOSU_INLINE void WithScaling(Scaling scaling, const Body& body) {
  switch (scaling) {
    case Scaling::kRectified:
      return body.template operator()<Scaling::kRectified>();
    case Scaling::kQuick:
      return body.template operator()<Scaling::kQuick>();
    case Scaling::kGeneral:
      return body.template operator()<Scaling::kGeneral>();
  }
}

}  // namespace
}  // namespace ethosu::simd
