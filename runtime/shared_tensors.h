// Which tensors may lie in memory that a client can change in the middle of a run.
#pragma once

#include <vector>

#include "backends/backend.h"

namespace ethosu::runtime {

// The inputs and outputs of `part`, in ascending order, whose values `backend` only computes with:
// none is checked and then used as an index, a size, a divisor or the end of a loop. Changing them
// at any time spoils that run's results, and nothing else.
std::vector<TensorId> FindShareable(const Backend& backend, const Subgraph& part);

}  // namespace ethosu::runtime
