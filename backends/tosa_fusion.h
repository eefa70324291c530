// Joins TOSA's small operators into the layers of kernels/, for backends that have those tuned.
#pragma once

#include <memory>

#include "backends/npu_expansion.h"

namespace ethosu {

// The result computes the same outputs from the same inputs. Null unless `part` is all TOSA
// operators, and `budget` has the room. `part` must outlive the result.
std::unique_ptr<const ExpandedSubgraph> FuseTosaOperators(const Subgraph& part,
                                                          MemoryBudget& budget);

}  // namespace ethosu
