// TOSA's operators, for the registry. graph/tosa/dialect.h describes their nodes.
#pragma once

#include <span>

#include "ops/operator.h"

namespace ethosu::tosa {

// Sorted by name.
std::span<const ops::Operator> Operators();

// Refuses a node that lacks an input, or has a tensor that the reader could not represent.
Status CheckTensors(const ops::NodeContext& node);

// The operator's own Prepare, with the checks that all of them share.
Result<ops::Operation> Prepare(const ops::Operator& op, ops::NodeContext& node);

}  // namespace ethosu::tosa
