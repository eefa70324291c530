// A model whose inner tensors can be read through the daemon, on any backend.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "common/shared_bytes.h"
#include "ethosu/network.h"
#include "graph/model.h"

namespace ethosu::cli {

class ProbedModel {
 public:
  ProbedModel(std::string path, SharedBytes file, LoadOptions options);

  // The main graph, or the signature's.
  const Graph& graph() const { return model_->graphs[graph_index_]; }
  // Whether Load can make it an output.
  bool CanShow(TensorId id) const;
  // Loads a copy that has `outputs` in place of its own. The daemon leaves out the operators that
  // they do not need, and fuses the others as far as the outputs let it.
  Network Load(const Device& device, const std::vector<TensorId>& outputs) const;

 private:
  std::string path_;
  SharedBytes file_;
  LoadOptions options_;
  std::shared_ptr<const Model> model_;
  int graph_index_ = 0;
};

}  // namespace ethosu::cli
