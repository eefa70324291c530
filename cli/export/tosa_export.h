#pragma once

#include <memory>

#include "common/memory_budget.h"
#include "graph/model.h"

namespace ethosu::cli {

struct ExportedModel {
  SharedBytes file;
  size_t operators = 0;  // Constants aside.
};

// The main graph, at the shapes that its file gives it. A refusal lists all that cannot be lowered.
Result<ExportedModel> ExportTosa(std::shared_ptr<const Model> model, MemoryBudget& budget);

}  // namespace ethosu::cli
