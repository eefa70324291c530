// What the element-wise operators of one input share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "kernels/elementwise.h"
#include "ops/node_context.h"
#include "ops/operation.h"

namespace ethosu::ops {

// Gives the output the input's shape. Checks that it has the input's type, and that each has one
// scale if that type is quantised.
Status MatchInput(NodeContext& node);

// For a node from one 8-bit type to another. `function` maps stored values.
Operation ByteTableOperation(const NodeContext& node,
                             const std::function<int32_t(int32_t)>& function);

// output = function(input), with an input that holds an In and an output that holds the result.
template <class In, class Function>
Operation MapOperation(const NodeContext& node, const Function& function) {
  using Out = std::invoke_result_t<Function, In>;
  return Operation::Plain([count = node.input(0).element_count(), function](const Operands& io) {
    std::transform(io.input<In>(0), io.input<In>(0) + count, io.output<Out>(), std::cref(function));
  });
}

// For a node whose input and output have one quantised type. `function` maps stored values.
template <class Function>
Operation StoredValueOperation(const NodeContext& node, Function function) {
  if (node.input(0).dtype != DType::kInt16) return ByteTableOperation(node, function);
  return MapOperation<int16_t>(node,
                               [function](int16_t x) { return static_cast<int16_t>(function(x)); });
}

// `layer` on floats, or on the real numbers that quantised values stand for.
Result<Operation> RealFunctionOperation(NodeContext& node, kernels::FloatUnary layer);

// For a quantised node, through the table of `function` that TFLite makes.
Operation TableOperation(const NodeContext& node, const std::function<float(float)>& function);

float Evaluate(const kernels::FloatUnary& layer, float x);

}  // namespace ethosu::ops
