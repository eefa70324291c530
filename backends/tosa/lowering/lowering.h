// Turns prepared nodes into TOSA operators that give the same integers.
#pragma once

#include <memory>
#include <span>

#include "backends/npu_expansion.h"

namespace ethosu {

// The result has only TOSA operators, and tensors of its own. Its inputs and outputs stand for the
// original's, in their places; each output is written by a node. A refusal is kUnimplemented, with
// the reason. `part` must outlive the result.
Result<std::unique_ptr<const ExpandedSubgraph>> LowerToTosa(const Subgraph& part,
                                                            MemoryBudget& budget);

// Why LowerToTosa would refuse the node, if it would.
Status CheckLowering(const PreparedNode& node, std::span<const Tensor> tensors);

}  // namespace ethosu
