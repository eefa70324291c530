#include "kernels/simd/loops/byte_lstm.h"

#include "kernels/simd/loops/requantize.h"

namespace ethosu::simd {
namespace {

enum Gate { kInput, kForget, kCandidate, kOutput };

// With ties away from zero.
ETHOSU_INLINE I32 ShiftRounding(I32 x, int shift) {
  return (x + (1 << (shift - 1)) + (x >> 31)) >> shift;
}

// Reads nothing past the end.
ETHOSU_INLINE void CopyToNative(const int8_t* from, int count, std::byte* to) {
  constexpr uint8_t kFlip = kTraits.unsigned_activations ? 0x80 : 0;
  int i = 0;
  for (; i + 8 <= count; i += 8)
    Store(to + i, Load<uint64_t>(from + i) ^ kFlip * 0x0101010101010101U);
  for (; i < count; ++i) to[i] = static_cast<std::byte>(from[i] ^ kFlip);
}

// The spare lanes have no weights, so they are 0, and stay so.
ETHOSU_INLINE I32 LookUp(const int16_t* table, I32 x, int count) {
  alignas(I32) int32_t values[kLanes];
  Store(values, x & UINT16_MAX);
  for (int lane = 0; lane < count; ++lane) values[lane] = table[values[lane]];
  return Load<I32>(values);
}

// Returns the end of what it read of `packed`.
ETHOSU_INLINE const std::byte* MultiplyGates(const LstmProducts& products, const std::byte* vector,
                                             const std::byte* packed, I32 (&sums)[kLstmGates]) {
  ETHOSU_UNROLL
  for (I32& sum : sums) sum = Load<I32>(packed), packed += kVectorBytes;
  for (int step = 0; step < products.steps; ++step) {
    const auto inputs = LoadRepeated(vector + 4 * step);
    ETHOSU_UNROLL
    for (I32& sum : sums)
      sum = Dot(sum, inputs, AsWeights(Load<Bytes>(packed))), packed += kVectorBytes;
  }
  ETHOSU_UNROLL
  for (int gate = 0; gate < kLstmGates; ++gate) {
    sums[gate] = Scale(sums[gate], SplatScale(products.scales[gate]));
  }
  return packed;
}

}  // namespace

template <>
void StepByteLstm<kIsa>(const ByteLstm& layer, const int8_t* input, int8_t* state, int16_t* cell,
                        std::byte* scratch) {
  std::byte* const previous = scratch + 4 * layer.input.steps;
  CopyToNative(input, layer.input.size, scratch);
  CopyToNative(state, layer.cells, previous);
  const std::byte* packed = layer.packed;
  for (int first = 0; first < layer.cells; first += kLanes) {
    const int count = Min(kLanes, layer.cells - first);
    I32 gates[kLstmGates];
    I32 from_state[kLstmGates];
    packed = MultiplyGates(layer.input, scratch, packed, gates);
    packed = MultiplyGates(layer.state, previous, packed, from_state);
    ETHOSU_UNROLL
    for (int gate = 0; gate < kLstmGates; ++gate) {
      const I32 sum = Within(gates[gate], INT16_MIN, INT16_MAX) +
                      Within(from_state[gate], -UINT16_MAX, UINT16_MAX);
      gates[gate] = LookUp(gate == kCandidate ? layer.tanh : layer.logistic,
                           Within(sum, INT16_MIN, INT16_MAX), count);
    }
    if (layer.coupled) gates[kInput] = INT16_MAX - gates[kForget];

    alignas(I32) int32_t lanes[kLanes] = {};
    for (int lane = 0; lane < count; ++lane) lanes[lane] = cell[first + lane];
    const I32 cells =
        Within(ShiftRounding(gates[kForget] * Load<I32>(lanes), 15) +
                   ShiftRounding(gates[kInput] * gates[kCandidate], layer.candidate_shift),
               layer.cell_min, layer.cell_max);
    const I32 hidden = Scale(gates[kOutput] * LookUp(layer.cell_tanh, cells, count),
                             SplatScale(layer.hidden_scale));
    const I32 stored =
        Within(Within(hidden, INT16_MIN, INT16_MAX) + layer.hidden_zero_point, INT8_MIN, INT8_MAX);
    for (int lane = 0; lane < count; ++lane) {
      cell[first + lane] = static_cast<int16_t>(cells[lane]);
      state[first + lane] = static_cast<int8_t>(stored[lane]);
    }
  }
}

}  // namespace ethosu::simd
