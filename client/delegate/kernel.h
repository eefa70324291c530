// What takes the place of `ethos-u` nodes in LiteRT's plan. Failures are thrown, as ethosu::Error.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "client/delegate/settings.h"
#include "client/delegate/subgraph.h"
#include "common/mapping.h"

namespace ethosu::delegate {

// The arena that Vela planned, which all the subgraphs of one interpreter share. It holds the
// tensors that LiteRT gives no memory: those between two NPU nodes, and a U85's state.
class ModelArena {
 public:
  void MakeRoomFor(const npu::Job& job);
  // It cannot grow afterwards.
  Arena Use();

 private:
  std::array<Mapping, kArenaRegions.size()> regions_;
  bool in_use_ = false;
};

class Kernel {
 public:
  // One node, loaded on the daemon.
  struct Step {
    Step(const Device& device, NpuNode node);

    NpuNode node;
    std::vector<size_t> ports;  // For each of the node's outputs, the inference's.
    ArenaOperator remote;
  };

  Kernel(Settings settings, std::shared_ptr<ModelArena> arena, std::vector<Step> steps,
         litert::Partition& partition);

  void Prepare(litert::Context& context, litert::Node& node);
  void Invoke(litert::Context& context);
  // Takes back the memory that Prepare lent to LiteRT's tensors.
  void Retire(litert::Context& context) const;

 private:
  void Run(const Step& step, litert::Context& context);
  std::span<std::byte> InArena(const npu::Placement& place) const;

  Settings settings_;
  std::shared_ptr<ModelArena> model_arena_;
  Arena arena_;
  std::vector<Step> steps_;
  // The tensors that enter and leave the group of nodes. Only these, and variables, have memory
  // of their own while it runs.
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  std::vector<std::span<const std::byte>> sources_;
};

}  // namespace ethosu::delegate
