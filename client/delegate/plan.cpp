#include "client/delegate/plan.h"

#include <utility>

namespace ethosu::delegate {

using litert::Context;
using litert::Outcome;

Result<std::vector<PlannedNode>> ReadPlan(Context& context) {
  litert::IntArray* indices = nullptr;
  if (context.get_plan(&context, &indices) != Outcome::kOk) return Internal("LiteRT gave no plan");
  std::vector<PlannedNode> plan;
  for (const int index : indices->items()) {
    litert::Node* node = nullptr;
    litert::Operator* op = nullptr;
    if (context.get_node(&context, index, &node, &op) != Outcome::kOk) {
      return Internal("LiteRT gave no node {}", index);
    }
    plan.push_back({index, node, op});
  }
  return plan;
}

// A delegate cannot set the plan, so the nodes themselves change places.
void InitialiseFirst(const std::vector<PlannedNode>& plan) {
  size_t moved = 0;
  for (size_t i = 0; i < plan.size(); ++i) {
    if (plan[i].op->builtin_code != litert::kCallOnceOperator) continue;
    for (size_t place = i; place > moved; --place) {
      std::swap(*plan[place].node, *plan[place - 1].node);
      std::swap(*plan[place].op, *plan[place - 1].op);
    }
    ++moved;
  }
}

Status FixOrder(Context& context) {
  ETHOSU_ASSIGN(const std::vector<PlannedNode> plan, ReadPlan(context));
  for (const PlannedNode& planned : plan) planned.node->has_side_effects = true;
  return {};
}

}  // namespace ethosu::delegate
