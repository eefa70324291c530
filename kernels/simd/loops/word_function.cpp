#include "kernels/simd/loops/word_function.h"

#include "kernels/simd/loops/requantize.h"
#include "kernels/simd/loops/word_scaling.h"

namespace ethosu::simd {
namespace {

using kernels::Curve;
using Kind = kernels::IntegerBinary::Kind;
using QuarterBytes [[gnu::vector_size(kLanes)]] = uint8_t;

ETHOSU_INLINE I32 Times(I32 x, const WordLanes::Factor& factor) {
  if (factor.wide) return Scale(x, SplatScale(factor.scale));
  const I32 product = factor.whole == 1 ? x : x * factor.whole;
  if (factor.shift == 0) return product;
  return (product + factor.term + ((x >> 31) & factor.if_negative)) >> factor.shift;
}

// Only the first `count` lanes matter.
ETHOSU_INLINE I32 Pairs(const std::byte* table, I32 indices, int count) {
  alignas(I32) uint32_t lanes[kLanes];
  Store(lanes, indices);
  // GCC would otherwise extract each lane from the register, which is slower.
  asm("" : "+m"(lanes));
  I32 pairs{};
  ETHOSU_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) {
    if (lane % 4 == 0 && lane >= count) break;
    pairs[lane] = Load<int32_t>(table + size_t{lanes[lane]} * 4);
  }
  return pairs;
}

// The logistic function of |x|, with 16 + kBits fractional bits.
template <int kBits>
ETHOSU_INLINE I32 Sigmoid(const std::byte* table, I32 x, int count) {
  const I32 position = Min(Max(x, -x), Splat<I32>(UINT8_MAX << kBits));
  const I32 pairs = Pairs(table, position >> kBits, count);
  return ((pairs & UINT16_MAX) << kBits) + (pairs >> 16) * (position & ((1 << kBits) - 1));
}

ETHOSU_INLINE I32 Activate(const WordLanes& layer, I32 x, int count) {
  if (layer.curve == Curve::kLogistic) {
    const I32 y = Sigmoid<9>(layer.table, x, count);
    x = ((x >= 0 ? y : (1 << 25) - 1 - y) + (1 << 9)) >> 10;
  } else if (layer.curve == Curve::kTanh) {
    const I32 y = Sigmoid<8>(layer.table, x, count) - (1 << 23);
    x = ((x >= 0 ? y : -1 - y) + (1 << 7)) >> 8;
  }
  x = Within(x, layer.range.min, layer.range.max);
  if (layer.curve != Curve::kTable) return x;
  const I32 pairs = Pairs(layer.table, (x - INT16_MIN) >> 7, count);
  const I32 base = As<I32>(As<U32>(pairs) << 16) >> 16;
  return Within(base + (((pairs >> 16) * (x & 127) + 64) >> 7), INT16_MIN, INT16_MAX);
}

}  // namespace

template <>
void MapWords<kIsa>(const WordLanes& layer, const std::byte* const* inputs, std::byte* output,
                    int begin, int end) {
  for (ptrdiff_t at = begin; at < end; at += kLanes) {
    const auto count = static_cast<int>(end - at);
    const auto read = [&](int input) ETHOSU_INLINE_LAMBDA {
      const I32 stored = __builtin_convertvector(Load<HalfWords>(inputs[input] + 2 * at), I32);
      return Times(stored - layer.zero_points[input], layer.factors[input]);
    };
    I32 x = read(0);
    if (!layer.unary) {
      const I32 y = read(1);
      x = layer.kind == Kind::kAdd ? x + y : layer.kind == Kind::kMultiply ? x * y : x - y;
    }
    x = Activate(layer, Times(x, layer.factor) + layer.range.zero_point, count);
    if (layer.to_bytes) {
      const auto bytes = __builtin_convertvector(x, QuarterBytes);
      CopyInPieces<kLanes>(output + at, reinterpret_cast<const std::byte*>(&bytes),
                           Min(count, kLanes));
    } else {
      StoreWords(output + 2 * at, x, count);
    }
  }
}

}  // namespace ethosu::simd
