#include "ops/registry.h"

#include <algorithm>

#include "graph/tosa/dialect.h"
#include "ops/tosa/operators.h"

namespace ethosu::ops {
namespace {

Result<const Operator*> FindOperator(const NodeContext& node) {
  std::span<const Operator> all = AllOperators();
#ifdef ETHOSU_TOSA
  if (tosa::IsTosaOperator(node.node())) {
    all = tosa::Operators();
    ETHOSU_TRY(tosa::CheckTensors(node));
  }
#endif
  const std::string_view name = node.node().op;
  const auto op = std::ranges::lower_bound(all, name, {}, &Operator::name);
  if (op == all.end() || op->name != name) return Unsupported("the operator is not supported");
  for (int index = 0; index < op->inputs; ++index) {
    if (!node.has_input(index)) return InvalidArgument("input {} is missing", index);
  }
  if (op->outputs != kAnyCount && node.output_count() != op->outputs) {
    return InvalidArgument("it has {} outputs, expected {}", node.output_count(), op->outputs);
  }
  if (node.has_input(op->typed_input) && !op->types.Has(node.input(op->typed_input).dtype)) {
    return Unsupported("type {} is not supported", NameOf(node.input(op->typed_input).dtype));
  }
  return &*op;
}

}  // namespace

const std::vector<Operator>& AllOperators() {
  static const std::vector<Operator> kAll = [] {
    std::vector<Operator> all;
    for (const auto family :
         {LayerOperators(), MathOperators(), ShapeOperators(), NpuOperators()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    std::ranges::sort(all, {}, &Operator::name);
    return all;
  }();
  return kAll;
}

Status CheckOperator(const NodeContext& node) { return FindOperator(node).status(); }

Result<Operation> PrepareNode(NodeContext& node) {
  ETHOSU_ASSIGN(const Operator* op, FindOperator(node));
#ifdef ETHOSU_TOSA
  if (tosa::IsTosaOperator(node.node())) return tosa::Prepare(*op, node);
#endif
  return op->prepare(node);
}

}  // namespace ethosu::ops
