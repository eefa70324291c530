// The `ethos-u` nodes of one of LiteRT's subgraphs.
#pragma once

#include <string>
#include <vector>

#include "client/delegate/arena_operator.h"
#include "client/delegate/litert_abi.h"
#include "graph/npu/npu_operator.h"

namespace ethosu::delegate {

struct NpuNode {
  int index = 0;
  std::string label;
  // LiteRT's tensors: the two scratches, and one for each of the job's inputs and outputs.
  std::vector<int> scratches;
  std::vector<int> inputs;
  std::vector<int> outputs;
  npu::NpuOperator npu;  // It points into LiteRT's constants.
  // What it takes from the nodes before it, and leaves for those after it, without listing it.
  ArenaTraffic traffic;
};

struct Subgraph {
  bool compiled = false;                  // Whether Vela has been over the model.
  const litert::Context* main = nullptr;  // The model's first subgraph, which tells models apart.
  std::vector<NpuNode> nodes;
};

// It also moves a CALL_ONCE that Vela has misplaced.
Result<Subgraph> ReadSubgraph(litert::Context& context);

}  // namespace ethosu::delegate
