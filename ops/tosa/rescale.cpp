// RESCALE.
#include "graph/tosa/dialect.h"
#include "ops/axes.h"
#include "ops/tosa/layers.h"

namespace ethosu::tosa {
namespace {

enum Input { kValues, kMultipliers, kShifts, kInputZeroPoint, kOutputZeroPoint };

// The type that the format gives a tensor of `dtype`.
DType SignedType(DType dtype) {
  return dtype == DType::kUint8 ? DType::kInt8 : dtype == DType::kUint16 ? DType::kInt16 : dtype;
}

struct Side {
  DType dtype;
  int32_t zero_point;
};

// The input or the output, as the operator takes it.
Result<Side> ReadSide(NodeContext& node, DType stored, std::string_view flag, int zero_point) {
  const DType dtype = SignedType(stored);
  const bool is_unsigned = node.attributes().Bool(flag);
  const bool narrow = dtype == DType::kInt8 || dtype == DType::kInt16;
  if (is_unsigned ? !narrow : dtype != stored)
    return InvalidArgument("{} does not fit the type {}", flag, NameOf(stored));
  if (!narrow) {
    ETHOSU_TRY(ReadZeroPoint(node, zero_point, dtype).status());
    return Side{dtype, 0};
  }
  ETHOSU_ASSIGN(const std::vector<int64_t> value, ReadIntegers(node, zero_point, dtype, 1));
  if (!is_unsigned) return Side{dtype, static_cast<int32_t>(value[0])};
  const DType as_unsigned = dtype == DType::kInt8 ? DType::kUint8 : DType::kUint16;
  return Side{as_unsigned, static_cast<int32_t>(value[0] & RangeOf(as_unsigned).max)};
}

Result<std::vector<kernels::Multiplier>> ReadMultipliers(NodeContext& node) {
  const Shape& shape = node.input(kValues).shape;
  const bool per_channel = node.attributes().Bool("per_channel");
  if (per_channel && shape.empty()) return InvalidArgument("a scalar has no channels");
  const int count = per_channel ? shape.back() : 1;
  const DType dtype = node.attributes().Bool("scale32") ? DType::kInt32 : DType::kInt16;
  ETHOSU_TRY(node.Reserve(count * 4 * sizeof(kernels::Multiplier), "a layer's scales"));
  ETHOSU_ASSIGN(const auto values, ReadIntegers(node, kMultipliers, dtype, count));
  ETHOSU_ASSIGN(const auto shifts, ReadIntegers(node, kShifts, DType::kInt8, count));
  std::vector<kernels::Multiplier> multipliers;
  for (int channel = 0; channel < count; ++channel) {
    if (values[channel] < 0 || shifts[channel] < 2 || shifts[channel] > 62) {
      return InvalidArgument("the multiplier {} with the shift {} is out of range", values[channel],
                             shifts[channel]);
    }
    multipliers.push_back(
        {static_cast<uint32_t>(values[channel]), static_cast<int>(shifts[channel])});
  }
  return multipliers;
}

Result<kernels::Rounding> ReadRounding(const Attributes& attributes) {
  const int mode = attributes.Int("rounding_mode");
  // Rounding once is within the error that the inexact mode allows.
  if (mode == kSingleRound || mode == kInexactRound) return kernels::Rounding::kHalfUp;
  if (mode != kDoubleRound) return InvalidArgument("rounding_mode {} is unknown", mode);
  if (!attributes.Bool("scale32")) return InvalidArgument("double rounding needs scale32");
  return kernels::Rounding::kDouble;
}

int64_t Apply(const Rescale& layer, kernels::Multiplier multiplier, int64_t value) {
  return layer.range.Apply(multiplier.Apply(value - layer.input_zero_point, layer.rounding));
}

}  // namespace

Result<Operation> PrepareRescale(NodeContext& node) {
  const TensorType& stored = node.input(kValues);
  const DType stored_output = node.output().dtype;
  if (!ops::TypeSet{DType::kInt8, DType::kInt16, DType::kInt32}.Has(SignedType(stored_output)))
    return InvalidArgument("the output cannot be {}", NameOf(stored_output));
  ETHOSU_ASSIGN(const Side input, ReadSide(node, stored.dtype, "input_unsigned", kInputZeroPoint));
  ETHOSU_ASSIGN(const Side output,
                ReadSide(node, stored_output, "output_unsigned", kOutputZeroPoint));
  Rescale layer{input.dtype, output.dtype, input.zero_point};
  layer.range = RangeOf(output.dtype, output.zero_point);
  ETHOSU_ASSIGN(layer.multipliers, ReadMultipliers(node));
  ETHOSU_ASSIGN(layer.rounding, ReadRounding(node.attributes()));

  if (SizeOf(input.dtype) == 1 && SizeOf(output.dtype) == 1 && layer.multipliers.size() == 1) {
    return MapEachInteger(node, stored_output, [&](int64_t byte) {
      return Apply(layer, layer.multipliers[0], input.dtype == DType::kUint8 ? byte & 0xff : byte);
    });
  }
  ETHOSU_TRY(node.SetOutputShape(stored.shape));
  const auto scale = [layer](std::span<int64_t> values, int first) {
    size_t channel = first % layer.multipliers.size();
    for (int64_t& value : values) {
      value = Apply(layer, layer.multipliers[channel], value);
      if (++channel == layer.multipliers.size()) channel = 0;
    }
  };
  return Describe(layer, MapIntegers(input.dtype, output.dtype, stored.element_count(), scale));
}

}  // namespace ethosu::tosa
