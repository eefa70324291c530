// Decides which of a subgraph's nodes share a kernel, and which tensors need memory.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backends/opencl/layer.h"

namespace ethosu::opencl {

struct Member {
  const Node* node = nullptr;
  Layer layer;
};

// A standalone layer; or a head or a stage, and then any stages whose outputs are as long as its
// own. All outputs of a fused group are computed together, a quad at a time.
struct Group {
  std::vector<Member> members;
};

struct Schedule {
  std::vector<Group> groups;  // In order of execution.
  // The tensors that something reads from memory: a group that did not make them, or the caller.
  std::unordered_set<TensorId> stored;

  // The tensor whose memory an alias has. Any other is its own.
  TensorId Origin(TensorId id) const {
    const auto found = origins.find(id);
    return found == origins.end() ? id : found->second;
  }
  std::unordered_map<TensorId, TensorId> origins;
};

// Without `fusion`, each group has one member.
Result<Schedule> MakeSchedule(const Subgraph& part, bool fusion);

}  // namespace ethosu::opencl
