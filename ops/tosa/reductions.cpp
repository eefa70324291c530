// ARGMAX, and the REDUCE operators. Each works along one axis.
#include "ops/axes.h"
#include "ops/tosa/operands.h"

namespace ethosu::ops {
Prepare PrepareArgMax, PrepareReduceAll, PrepareReduceAny, PrepareReduceMax, PrepareReduceMin,
    PrepareReduceProd, PrepareSum;
}

namespace ethosu::tosa {
namespace {

Result<Operation> ReduceAs(NodeContext& node, ops::Prepare* prepare) {
  ETHOSU_ASSIGN(const int axis,
                ops::ResolveAxis(node.attributes().Int("axis"), node.input(0).rank()));
  Attributes attributes;
  attributes.Set("keep_dims", int64_t{1});
  return PrepareAs(node, prepare, std::move(attributes), std::vector{axis});
}

// The axis has been checked.
kernels::AxisSplit SplitOf(const NodeContext& node) {
  const TensorType& input = node.input(0);
  return ops::SplitAt(input.shape, *ops::ResolveAxis(node.attributes().Int("axis"), input.rank()));
}

// TFLite's operators give the checks and the shapes, but have their own ways with NaN.
Result<Operation> ReduceByChoice(NodeContext& node, bool larger) {
  Result<Operation> builtin =
      ReduceAs(node, larger ? ops::PrepareReduceMax : ops::PrepareReduceMin);
  if (!builtin.ok() || node.input(0).dtype != DType::kFloat32) return builtin;
  return Operation::Plain(
      [choice = ReadChoice(node, larger), split = SplitOf(node)](const ops::Operands& io) {
        Choose(choice, split, io.input<float>(0), io.output<float>());
      });
}

}  // namespace

Result<Operation> PrepareArgMax(NodeContext& node) {
  ETHOSU_TRY(ops::RequireOutputType(node, DType::kInt32));
  Result<Operation> builtin = ReduceAs(node, ops::PrepareArgMax);
  if (!builtin.ok() || node.input(0).dtype != DType::kFloat32) return builtin;
  return Operation::Plain(
      [choice = ReadChoice(node, true), split = SplitOf(node)](const ops::Operands& io) {
        FindChosen(choice, split, io.input<float>(0), io.output<int32_t>());
      });
}

Result<Operation> PrepareReduceMax(NodeContext& node) { return ReduceByChoice(node, true); }
Result<Operation> PrepareReduceMin(NodeContext& node) { return ReduceByChoice(node, false); }

Result<Operation> PrepareReduceAll(NodeContext& node) {
  return ReduceAs(node, ops::PrepareReduceAll);
}
Result<Operation> PrepareReduceAny(NodeContext& node) {
  return ReduceAs(node, ops::PrepareReduceAny);
}
Result<Operation> PrepareReduceProduct(NodeContext& node) {
  return ReduceAs(node, ops::PrepareReduceProd);
}
Result<Operation> PrepareReduceSum(NodeContext& node) { return ReduceAs(node, ops::PrepareSum); }

}  // namespace ethosu::tosa
