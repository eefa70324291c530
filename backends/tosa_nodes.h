// What fusing and lowering both do with TOSA operators.
#pragma once

#include "backends/backend.h"

namespace ethosu::tosa {

// Of a subgraph of TOSA operators, drops those that no output depends on.
void KeepNeededNodes(Subgraph& part);

// The output of a node whose inputs all have values, and which needs no scratch memory.
Result<SharedBytes> Evaluate(const Node& node, const ops::Operation& operation,
                             std::span<const Tensor> tensors, MemoryBudget& budget);

}  // namespace ethosu::tosa
