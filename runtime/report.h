// What a load has found out about each operator of the file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/model.h"
#include "runtime/plan.h"

namespace ethosu::runtime {

// As "operator 3 (CONV_2D)", with the subgraph unless it is the first.
std::string Describe(const Node& node);

class Report {
 public:
  void Place(const Node& node, std::string_view backend,
             std::vector<Placement::Refusal> refusals = {});
  Placement PlacementOf(const Node& node) const;

  // The first reason for a node counts.
  void Refuse(const Node& node, std::string_view reason);
  bool refused(const Node& node) const { return refusals_.contains({node.graph, node.index}); }
  bool any_refused() const { return !refusals_.empty(); }
  // kUnimplemented with every refusal, if there is one. The message's length is bounded.
  Status Verdict(std::string_view outcome = "the model cannot be run") const;

 private:
  using Position = std::pair<int, int>;               // A graph, and a node of it.
  using Cause = std::pair<std::string, std::string>;  // An operator, and a reason.

  std::map<Position, Placement> placements_;
  std::map<Position, Cause> refusals_;
};

}  // namespace ethosu::runtime
