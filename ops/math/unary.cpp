#include "ops/math/unary.h"

#include "kernels/plain/elementwise.h"
#include "kernels/plain/int16_table.h"
#include "ops/axes.h"
#include "ops/scales.h"

namespace ethosu::ops {
namespace {

// `function` between stored values, with each step in float, as TFLite fills its 8-bit tables.
template <class Function>
auto OnStoredValues(const NodeContext& node, const Function& function) {
  const Quantization& input = node.input(0).quantization;
  return
      [function, scale = input.scale(), zero_point = input.zero_point(),
       gain = 1 / node.output().quantization.scale(), range = FullRange(node.output())](int32_t x) {
        return Store(function(scale * static_cast<float>(x - zero_point)) * gain, range);
      };
}

}  // namespace

Status MatchInput(NodeContext& node) {
  ETHOSU_TRY(SetOutput(node, node.input(0).dtype, node.input(0).shape));
  return IsQuantized(node.input(0)) ? RequirePerTensorScales(node, 1) : Status();
}

Operation ByteTableOperation(const NodeContext& node,
                             const std::function<int32_t(int32_t)>& function) {
  const bool is_signed = node.input(0).dtype == DType::kInt8;
  kernels::ByteTable table;
  for (int byte = 0; byte <= UINT8_MAX; ++byte) {
    table.entries[byte] =
        static_cast<uint8_t>(function(is_signed ? static_cast<int8_t>(byte) : byte));
  }
  const int count = node.input(0).element_count();
  return Operation::Described(table, [count](const auto& layer, const Operands& io) {
    kernels::plain::Map(layer, io.input<uint8_t>(0), io.output<uint8_t>(), count);
  });
}

Result<Operation> RealFunctionOperation(NodeContext& node, kernels::FloatUnary layer) {
  ETHOSU_TRY(MatchInput(node));
  if (node.input(0).dtype != DType::kFloat32) {
    ETHOSU_TRY(RequirePerTensorScales(node, 1));
    return StoredValueOperation(
        node, OnStoredValues(node, [layer](float x) { return Evaluate(layer, x); }));
  }
  const int count = node.input(0).element_count();
  return Operation::Described(layer, [count](const auto& described, const Operands& io) {
    kernels::plain::Map(described, io.input<float>(0), io.output<float>(), count);
  });
}

Operation TableOperation(const NodeContext& node, const std::function<float(float)>& function) {
  if (node.input(0).dtype != DType::kInt16)
    return ByteTableOperation(node, OnStoredValues(node, function));
  const Quantization& input = node.input(0).quantization;
  const kernels::OutputRange range = FullRange(node.output());
  const kernels::Int16Table table =
      kernels::MakeInt16Table(input.scale(), input.zero_point(), node.output().quantization.scale(),
                              range.zero_point, function);
  return MapOperation<int16_t>(node, [table, range](int16_t x) {
    return static_cast<int16_t>(range.Apply(table.Lookup(x)));
  });
}

float Evaluate(const kernels::FloatUnary& layer, float x) {
  float y = 0;
  kernels::plain::Map(layer, &x, &y, 1);
  return y;
}

}  // namespace ethosu::ops
