// Element-wise layers of integers, the steps into and out of them, and softmax.
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "backends/tosa/lowering/node_lowering.h"
#include "kernels/plain/elementwise.h"
#include "kernels/reduction.h"
#include "kernels/softmax.h"
#include "ops/tosa/operands.h"

namespace ethosu::tosa {
namespace {

using kernels::IntegerBinary;

Bounded Scale(Lowering& graph, int index, const kernels::ScaledOperand& operand) {
  const Bounded wide = graph.Widen(index, operand.zero_point, operand.left_shift);
  if (operand.multiplier == kernels::Multiplier()) return wide;
  return graph.Rescale(wide, 0, {{operand.multiplier}, operand.rounding});
}

Bounded Product(Builder& graph, Bounded a, Bounded b) {
  return {graph.Multiply(a.tensor, b.tensor), a.bound * b.bound + 1};
}

Bounded Combine(Lowering& graph, IntegerBinary::Kind kind, const kernels::ScaledOperand& first,
                const kernels::ScaledOperand& second) {
  const Bounded a = Scale(graph, 0, first);
  const Bounded b = Scale(graph, 1, second);
  if (kind == IntegerBinary::Kind::kMultiply) return Product(graph, a, b);
  return {graph.Combine(kind == IntegerBinary::Kind::kAdd ? "ADD" : "SUB", {a.tensor, b.tensor}),
          a.bound + b.bound};
}

TensorId Prelu(Lowering& graph, const kernels::IntegerPrelu& layer) {
  const Bounded x = graph.Widen(0, layer.input.zero_point);
  const Bounded product = Product(graph, x, graph.Widen(1, layer.slope.zero_point));
  return graph.Combine("SELECT", {graph.CombineWith("GREATER_EQUAL", x.tensor, 0),
                                  graph.Requantize(x, {{layer.input.multiplier}}, layer.range),
                                  graph.Requantize(product, {{layer.multiplier}}, layer.range)});
}

// TOSA's entries go from the lowest input to the highest.
TensorId LookUp(Lowering& graph, const kernels::ByteTable& table) {
  const int input_flip = graph.input_type().dtype == DType::kInt8 ? 0x80 : 0;
  const int output_flip = graph.output_type().dtype == DType::kUint8 ? 0x80 : 0;
  std::vector<int64_t> entries(table.entries.size());
  for (size_t index = 0; index < entries.size(); ++index)
    entries[index] = table.entries[index ^ input_flip] ^ output_flip;
  return graph.Add("TABLE", {graph.Input(), graph.Integers(DType::kInt8, {256}, entries)},
                   DType::kInt8);
}

// `table` is [1, 256, 1]. The result has the shape of the indices.
TensorId Gather(Builder& graph, TensorId table, TensorId indices) {
  const Shape shape = graph.type(indices).shape;
  const TensorId row = graph.Reshape(indices, {1, ElementCount(shape)});
  return graph.Reshape(graph.Add("GATHER", {table, row}, graph.type(table).dtype), shape);
}

// The lowest float that the layer turns into more than `stored`.
float Threshold(const kernels::Quantize& layer, int32_t stored) {
  // Floats in order of size, with 0 for zero.
  const auto numbered = [](int64_t n) {
    return std::copysign(std::bit_cast<float>(static_cast<int32_t>(std::abs(n))),
                         static_cast<float>(n));
  };
  int64_t high = std::bit_cast<int32_t>(std::numeric_limits<float>::infinity());
  for (int64_t low = -high; high - low > 1;) {
    const int64_t middle = low + (high - low) / 2;
    const float x = numbered(middle);
    uint8_t byte = 0;
    kernels::plain::Map(layer, &x, &byte, 1);
    const int32_t result = layer.output_type == DType::kInt8 ? static_cast<int8_t>(byte) : byte;
    (result > stored ? high : low) = middle;
  }
  return numbered(high);
}

// TOSA has no division of floats, and rounds ties to even. So a product finds the step below the
// input, and a comparison says whether the input belongs to the next.
TensorId Quantize(Lowering& graph, const kernels::Quantize& layer) {
  if (SizeOf(layer.output_type) != 1 || !std::isnormal(layer.scale) ||
      !std::isnormal(1 / layer.scale)) {
    return graph.Refuse();
  }
  const kernels::OutputRange& range = layer.range;
  std::vector<float> thresholds;
  for (int32_t stored = range.min; stored <= range.max; ++stored)
    thresholds.push_back(Threshold(layer, stored));
  const TensorId table =
      graph.Constant(DType::kFloat32, {1, 256, 1}, SharedBytes::Adopt(std::move(thresholds)));
  const auto lowest = static_cast<float>(range.min - range.zero_point);
  const TensorId x = graph.Input();
  const TensorId steps =
      graph.Clamp(graph.CombineWith("MUL", x, 1 / layer.scale), {lowest, lowest + 255}, kIgnoreNan);
  const TensorId below = graph.CombineWith(
      "SUB", graph.Add("CAST", {graph.Map("FLOOR", steps)}, DType::kInt32), lowest);
  const TensorId next = graph.Combine("GREATER_EQUAL", {x, Gather(graph, table, below)});
  const TensorId sum = graph.Combine("ADD", {below, graph.Add("CAST", {next}, DType::kInt32)});
  return graph.Requantize({sum, 257}, {}, {range.min, range.min, range.max});
}

TensorId Dequantize(Lowering& graph, const kernels::Dequantize& layer) {
  const TensorId whole = graph.Widen(0, layer.zero_point).tensor;
  const TensorId real = graph.Add("CAST", {whole}, DType::kFloat32);
  return layer.scale == 1 ? real : graph.CombineWith("MUL", real, layer.scale);
}

// 1 / x for x in [1/2, 1) with 31 fractional bits, by three of Newton's steps. It has 29.
TensorId Reciprocal(Builder& graph, TensorId x) {
  const auto constant = [&](int32_t value) { return graph.Scalar(DType::kInt32, value); };
  TensorId y = graph.CombineWith("ADD", graph.Multiply(x, constant(-1010580540), 31), 1515870810);
  for (int step = 0; step < 3; ++step) {
    const TensorId error = graph.Combine("SUB", {constant(1 << 29), graph.Multiply(y, x, 31)});
    y = graph.Combine("ADD", {y, graph.CombineWith("MUL", graph.Multiply(y, error, 31), 4)});
  }
  return y;
}

// The steps of kernels/plain/softmax.cpp.
TensorId Softmax(Lowering& graph, const kernels::ByteSoftmax& layer) {
  if (layer.depth >= 4096) return graph.Refuse("the sum of so many exponentials could overflow");
  const auto shift_right = [&](TensorId x, TensorId bits, bool round) {
    return graph.Combine("ARITHMETIC_RIGHT_SHIFT", {x, bits}, {{"round", round}});
  };
  const auto constant = [&](int32_t value) { return graph.Scalar(DType::kInt32, value); };
  const TensorId x = graph.Reshape(graph.Widen(0, 0).tensor, {layer.rows, layer.depth});
  const TensorId max = graph.Map("REDUCE_MAX", x, {{"axis", 1}, {"nan_mode", kPropagateNan}});
  const TensorId table = graph.Integers(DType::kInt32, {1, 256, 1},
                                        {layer.exponentials.begin(), layer.exponentials.end()});
  const TensorId exponentials = Gather(graph, table, graph.Combine("SUB", {max, x}));
  const TensorId sum =
      graph.Map("REDUCE_SUM", shift_right(exponentials, constant(12), true), {{"axis", 1}});
  const TensorId zeros = graph.Map("CLZ", sum);
  const TensorId normal =
      graph.Combine("LOGICAL_LEFT_SHIFT", {sum, graph.CombineWith("SUB", zeros, 1)});
  const TensorId share = graph.Multiply(exponentials, Reciprocal(graph, normal), 30);
  // In two steps, since the whole shift can be past 31.
  constexpr int kFirstShift = 4;
  const int bits = 8 * static_cast<int>(SizeOf(layer.output_type));
  const TensorId steps =
      shift_right(shift_right(share, constant(kFirstShift), false),
                  graph.Combine("SUB", {constant(43 - bits - kFirstShift), zeros}), true);
  const kernels::OutputRange range = RangeOf(layer.output_type);
  const TensorId centred = graph.CombineWith("SUB", steps, 1 << (bits - 1));
  return graph.Requantize({centred, 1 << bits}, {},
                          {range.min + (1 << (bits - 1)), range.min, range.max});
}

TensorId ArgMax(Lowering& graph, const kernels::ArgExtreme& layer) {
  if (!layer.largest ||
      !ops::TypeSet{DType::kInt8, DType::kInt16, DType::kFloat32}.Has(Signed(layer.input_type))) {
    return graph.Refuse("TOSA finds only the largest of 8-bit, 16-bit or float values");
  }
  const auto [outer, count, inner] = layer.shape;
  return graph.Add("ARGMAX", {graph.Reshape(graph.Input(), {outer, count, inner})}, DType::kInt32,
                   {{"axis", 1}, {"nan_mode", kIgnoreNan}});
}

}  // namespace

std::optional<TensorId> LowerQuantized(Lowering& graph) {
  if (const auto* layer = graph.parameters<IntegerBinary>()) {
    return graph.Requantize(Combine(graph, layer->kind, layer->a, layer->b),
                            {{layer->multiplier}, layer->rounding}, layer->range);
  }
  if (const auto* layer = graph.parameters<kernels::IntegerSquaredDifference>()) {
    const Bounded difference = Combine(graph, IntegerBinary::Kind::kSubtract, layer->a, layer->b);
    return graph.Requantize(Product(graph, difference, difference), {{layer->multiplier}},
                            layer->range);
  }
  if (const auto* layer = graph.parameters<kernels::IntegerPrelu>()) return Prelu(graph, *layer);
  if (const auto* table = graph.parameters<kernels::ByteTable>()) return LookUp(graph, *table);
  if (const auto* layer = graph.parameters<kernels::Quantize>()) return Quantize(graph, *layer);
  if (const auto* layer = graph.parameters<kernels::Dequantize>()) return Dequantize(graph, *layer);
  if (const auto* layer = graph.parameters<kernels::ByteSoftmax>()) return Softmax(graph, *layer);
  if (const auto* layer = graph.parameters<kernels::ArgExtreme>()) return ArgMax(graph, *layer);
  return std::nullopt;
}

}  // namespace ethosu::tosa
