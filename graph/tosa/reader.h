#pragma once

#include <memory>

#include "common/memory_budget.h"
#include "common/shared_bytes.h"
#include "graph/model.h"

namespace ethosu {

// Reads and checks a .tosa file, into the form that dialect.h describes. Nobody may change the file
// afterwards: constants point into it. What the model needs beyond it is charged to `budget`.
Result<std::shared_ptr<const Model>> ReadTosa(const SharedBytes& file, MemoryBudget& budget);

}  // namespace ethosu
