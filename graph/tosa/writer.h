#pragma once

#include "common/shared_bytes.h"
#include "graph/model.h"

namespace ethosu {

// A TOSA 1.0 file of `graph`, which has the form that dialect.h describes and passes its
// operators' checks. Tensors that have no name, or share one, are given new ones.
Result<SharedBytes> WriteTosa(const Graph& graph);

}  // namespace ethosu
