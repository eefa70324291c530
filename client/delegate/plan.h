// The order in which LiteRT runs a subgraph's nodes.
#pragma once

#include <string_view>
#include <vector>

#include "client/delegate/litert_abi.h"
#include "common/status.h"

namespace ethosu::delegate {

struct PlannedNode {
  int index;
  litert::Node* node;
  litert::Operator* op;

  bool IsCustom(std::string_view name) const {
    return op->builtin_code == litert::kCustomOperator && op->custom_name &&
           op->custom_name == name;
  }
};

// The pointers last until nodes are replaced.
Result<std::vector<PlannedNode>> ReadPlan(litert::Context& context);

// Vela moves CALL_ONCE behind the reads of the variables that it initialises. This moves it back.
void InitialiseFirst(const std::vector<PlannedNode>& plan);

// LiteRT reorders nodes that share no tensor, for each delegate. Vela's pass data through the
// arena too.
Status FixOrder(litert::Context& context);

}  // namespace ethosu::delegate
