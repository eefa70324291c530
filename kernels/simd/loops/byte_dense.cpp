#include "kernels/simd/loops/byte_dense.h"

#include "kernels/simd/loops/lanes.h"
#include "kernels/simd/loops/requantize.h"

namespace ethosu::simd {
namespace {

constexpr int kBlockVectors = SparseDense::BlockVectors(kVectorBytes);
constexpr int kBlockBytes = kBlockVectors * kVectorBytes;

// The inputs that are not zero, and then zeros up to a multiple of four.
struct Listed {
  uint8_t* values;
  int32_t* rows;  // Of weights, in bytes from the block's start.
  int count = 0;
  uint32_t sum = 0;
};

ETHOSU_INLINE void List(const DenseInput input, Listed& listed) {
  I32 sums{};
  I32 indices = LaneNumbers();
  for (int at = 0; at < input.count; at += kLanes, indices += kLanes) {
    const I32 values = (Widen(input.bytes + at) ^ input.flip) & (indices < input.count);
    sums += values;
    listed.count += KeepNonZero(values, indices * kBlockBytes, listed.values + listed.count,
                                listed.rows + listed.count);
  }
  Store(listed.values + listed.count, uint32_t{});
  Store(listed.rows + listed.count, FourQuarters{});
  listed.sum = SumOfLanes(sums);
}

template <int kVectors = kBlockVectors>
ETHOSU_INLINE void MultiplyBlock(const SparseDense& layer, const Listed& listed,
                                 const std::byte* weights, int first, std::byte* output) {
  if constexpr (kVectors > 1) {
    if (layer.outputs - first <= (kVectors - 1) * kVectorBytes)
      return MultiplyBlock<kVectors - 1>(layer, listed, weights, first, output);
  }
  const auto scales = [&](int vector, int part) ETHOSU_INLINE_LAMBDA {
    return layer.scales +
           ((first / kVectorBytes + vector) * 4 + part) * kScaleVectors * kVectorBytes;
  };
  I32 sums[kVectors][4];
  ETHOSU_UNROLL
  for (int i = 0; i < 4 * kVectors; ++i) {
    sums[i / 4][i % 4] =
        As<I32>(Load<U32>(scales(i / 4, i % 4)) + listed.sum * layer.weight_offset);
  }
  for (int at = 0; at < listed.count; at += 4) {
    const auto values = As<Bytes>(Splat<I32>(Load<int32_t>(listed.values + at)));
    const std::byte* const rows[] = {weights + listed.rows[at], weights + listed.rows[at + 1],
                                     weights + listed.rows[at + 2], weights + listed.rows[at + 3]};
    ETHOSU_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const auto row = [&](int i) ETHOSU_INLINE_LAMBDA {
        return Pinned(Load<Bytes>(rows[i] + v * kVectorBytes));
      };
      Bytes parts[4];
      Interleave(row(0), row(1), row(2), row(3), parts);
      ETHOSU_UNROLL
      for (int i = 0; i < 4; ++i) sums[v][i] = DotUnsigned(sums[v][i], values, parts[i]);
    }
  }
  ETHOSU_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const int at = first + v * kVectorBytes;
    WithScaling(layer.scalings[at / kVectorBytes], [&]<Scaling kScaling>() ETHOSU_INLINE_LAMBDA {
      const auto scaled = [&](int i) ETHOSU_INLINE_LAMBDA {
        return ChannelScaler<kScaling>(scales(v, i))(sums[v][i]);
      };
      const Bytes bytes =
          Narrower<kScaling>(layer.range).Interleaved(scaled(0), scaled(1), scaled(2), scaled(3));
      if (at + kVectorBytes <= layer.outputs) return Store(output + at, bytes);
      StoreFirst(output + at, bytes, layer.outputs - at);
    });
  }
}

}  // namespace

template <>
void MultiplyEachRow<kIsa>(const DenseInput& shared_input, const std::byte* weights, int rows,
                           int32_t* sums) {
  const DenseInput input = shared_input;
  constexpr int kChains = 4;
  for (int row = 0; row < rows; ++row) {
    U32 chains[kChains] = {};
    int at = 0;
    const auto step = [&](U32& sum) ETHOSU_INLINE_LAMBDA {
      const Bytes inputs = Load<Bytes>(input.bytes + at) ^ input.flip;
      sum = As<U32>(DotUnsigned(As<I32>(sum), inputs, Load<Bytes>(weights)));
      at += kVectorBytes;
      weights += kVectorBytes;
    };
    while (at + kChains * kVectorBytes <= input.count) {
      ETHOSU_UNROLL
      for (U32& sum : chains) step(sum);
    }
    while (at < input.count) step(chains[0]);
    sums[row] = SumOfLanes(As<I32>(chains[0] + chains[1] + (chains[2] + chains[3])));
  }
}

template <>
void MultiplySparsely<kIsa>(const SparseDense& shared_layer, const DenseInput& input,
                            int first_block, int end_block, std::byte* scratch, std::byte* output) {
  const SparseDense layer = shared_layer;
  [[maybe_unused]] const RoundingDown rounding;
  auto* const rows = reinterpret_cast<int32_t*>(scratch);
  Listed listed{reinterpret_cast<uint8_t*>(rows + SparseDense::ListLength(input.count)), rows};
  List(input, listed);
  for (int first = first_block * kBlockBytes; first < end_block * kBlockBytes;
       first += kBlockBytes) {
    MultiplyBlock(layer, listed, layer.weights + ptrdiff_t{first} * input.count, first, output);
  }
}

}  // namespace ethosu::simd
