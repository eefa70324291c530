// The element-wise operators of one input, but RESCALE.
#include "ops/math/unary.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "graph/tosa/dialect.h"
#include "ops/axes.h"
#include "ops/tosa/layers.h"

namespace ethosu::ops {
Prepare PrepareCast, PrepareNeg;
}

namespace ethosu::tosa {
namespace {

// A bound of CLAMP is the bytes of one element, which may be followed by padding.
template <class T>
Result<std::pair<T, T>> ReadBounds(const Node& node) {
  std::pair<T, T> bounds;
  for (const auto& [name, bound] :
       {std::pair("min_val", &bounds.first), std::pair("max_val", &bounds.second)}) {
    const std::string_view bytes = node.attributes.String(name);
    if (bytes.size() < sizeof(T)) return InvalidArgument("{} has too few bytes", name);
    std::memcpy(bound, bytes.data(), sizeof(T));
  }
  if (bounds.first <= bounds.second) return bounds;
  return InvalidArgument("the bounds {} and {} are not in order", +bounds.first, +bounds.second);
}

template <class T>
Result<kernels::OutputRange> ReadRange(const Node& node) {
  ETHOSU_ASSIGN(const auto bounds, ReadBounds<T>(node));
  return kernels::OutputRange{0, bounds.first, bounds.second};
}

Result<Operation> MapFloats(NodeContext& node, float (*function)(float)) {
  ETHOSU_TRY(ops::MatchInput(node));
  return ops::MapOperation<float>(node, function);
}

Result<Operation> ClampFloats(NodeContext& node) {
  ETHOSU_ASSIGN(const auto bounds, ReadBounds<float>(node.node()));
  const kernels::FloatRange range{bounds.first, bounds.second};
  if (node.attributes().Int("nan_mode") != kIgnoreNan)
    return ops::RealFunctionOperation(node, {kernels::FloatUnary::Kind::kClamp, range});
  ETHOSU_TRY(ops::MatchInput(node));
  return ops::MapOperation<float>(
      node, [range](float x) { return std::min(std::max(range.min, x), range.max); });
}

// Ties go to the even integer, and NaN becomes 0.
template <class T>
Operation RoundFloats(const NodeContext& node) {
  return ops::MapOperation<float>(node, [](float x) {
    using Limits = std::numeric_limits<T>;
    const double whole = std::isnan(x) ? 0 : std::nearbyint(x);
    return static_cast<T>(std::clamp<double>(whole, Limits::min(), Limits::max()));
  });
}

}  // namespace

Result<kernels::OutputRange> ReadClampRange(const Node& node, DType dtype) {
  if (dtype == DType::kInt8) return ReadRange<int8_t>(node);
  return dtype == DType::kInt16 ? ReadRange<int16_t>(node) : ReadRange<int32_t>(node);
}

Result<Operation> PrepareClamp(NodeContext& node) {
  const DType dtype = node.input(0).dtype;
  if (dtype == DType::kFloat32) return ClampFloats(node);
  ETHOSU_ASSIGN(const kernels::OutputRange range, ReadClampRange(node.node(), dtype));
  return MapEachInteger(node, dtype, [range](int64_t x) { return range.Apply(x); });
}

Result<Operation> PrepareBitwiseNot(NodeContext& node) {
  return MapEachInteger(node, node.input(0).dtype, [](int64_t x) { return ~x; });
}

Result<Operation> PrepareClz(NodeContext& node) {
  return MapEachInteger(node, DType::kInt32,
                        [](int64_t x) { return std::countl_zero(static_cast<uint32_t>(x)); });
}

Result<Operation> PrepareNegate(NodeContext& node) {
  const DType dtype = node.input(0).dtype;
  ETHOSU_ASSIGN(const int32_t input_zero_point, ReadZeroPoint(node, 1, dtype));
  ETHOSU_ASSIGN(const int32_t output_zero_point, ReadZeroPoint(node, 2, dtype));
  if (dtype == DType::kFloat32) return ops::PrepareNeg(node);
  return MapEachInteger(node, dtype, [=, range = RangeOf(dtype, output_zero_point)](int64_t x) {
    return range.Apply(input_zero_point - x);
  });
}

// For int16 there is an entry for every 128th value, and the result has 7 more bits.
Result<Operation> PrepareTable(NodeContext& node) {
  const DType dtype = node.input(0).dtype;
  const bool bytes = dtype == DType::kInt8;
  ETHOSU_ASSIGN(const auto entries, ReadIntegers(node, 1, dtype, bytes ? 256 : 513));
  if (bytes) return MapEachInteger(node, dtype, [&](int64_t x) { return entries[x - INT8_MIN]; });
  ETHOSU_ASSIGN(const SharedBytes table, node.Value(1));
  return MapEachInteger(node, DType::kInt32, [table](int64_t x) {
    const int16_t* entry = &table.As<int16_t>()[(x - INT16_MIN) >> 7];
    return entry[0] * 128 + (entry[1] - entry[0]) * (x & 127);
  });
}

Result<Operation> PrepareCast(NodeContext& node) {
  const DType to = node.output().dtype;
  if (node.attributes().Bool("input_unsigned"))
    return Unsupported("input_unsigned is not part of TOSA 1.0");
  const bool rounds = node.input(0).dtype == DType::kFloat32 &&
                      ops::TypeSet{DType::kInt8, DType::kInt16, DType::kInt32}.Has(to);
  if (!rounds) return ops::PrepareCast(node);
  ETHOSU_TRY(node.SetOutputShape(node.input(0).shape));
  if (to == DType::kInt8) return RoundFloats<int8_t>(node);
  return to == DType::kInt16 ? RoundFloats<int16_t>(node) : RoundFloats<int32_t>(node);
}

Result<Operation> PrepareErf(NodeContext& node) {
  return MapFloats(node, [](float x) { return std::erf(x); });
}

Result<Operation> PrepareReciprocal(NodeContext& node) {
  return MapFloats(node, [](float x) { return 1 / x; });
}

}  // namespace ethosu::tosa
