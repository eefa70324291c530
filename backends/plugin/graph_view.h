#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "backends/backend.h"
#include "ethosu/plugin.h"

namespace ethosu {

// Nodes and the tensors that they use, as a plug-in sees them. It points into both.
class GraphView {
 public:
  GraphView(std::span<const PreparedNode* const> nodes, std::span<const Tensor> tensors);
  GraphView(const GraphView&) = delete;

  const EthosuGraph& graph() const { return graph_; }
  // The plug-in's index for a tensor that one of the nodes uses.
  int32_t IndexOf(TensorId id) const { return indices_.at(id); }

 private:
  const int32_t* AddOperands(const std::vector<TensorId>& ids, std::span<const Tensor> tensors);

  std::unordered_map<TensorId, int32_t> indices_;
  std::vector<EthosuTensor> tensors_;
  std::vector<std::vector<int32_t>> operands_;
  std::vector<EthosuNode> nodes_;
  EthosuGraph graph_{};
};

}  // namespace ethosu
