// A libFuzzer target: reads any bytes as a .tflite or .tosa file, and checks what the reader
// promises.
#include <algorithm>

#include "graph/read_model.h"
#include "tests/fuzz/fuzz.h"

namespace ethosu::fuzz {
namespace {

void CheckIds(const std::vector<TensorId>& ids, const Graph& graph, TensorId lowest = 0) {
  for (const TensorId id : ids) {
    Require(id >= lowest && id < std::ssize(graph.tensors), "every tensor's index is valid");
  }
}

void CheckTensor(const Tensor& tensor) {
  if (!tensor.unsupported.empty()) return;
  Require(CheckShape(tensor.type.shape, tensor.type.dtype).ok(), "shapes are within the limits");
  if (!tensor.value) return;
  Require(tensor.value->size() == tensor.type.byte_size(), "a constant has its type's size");
  Touch(tensor.value->span());
}

void CheckGraph(const Graph& graph) {
  std::ranges::for_each(graph.tensors, CheckTensor);
  CheckIds(graph.inputs, graph);
  CheckIds(graph.outputs, graph);
  for (const Node& node : graph.nodes) {
    CheckIds(node.inputs, graph, kNoTensor);
    CheckIds(node.outputs, graph);
    CheckIds(node.intermediates, graph);
  }
}

}  // namespace

void Try(const SharedBytes& input, const std::shared_ptr<MemoryBudget>& budget) {
  const auto model = ReadModel(input, *budget);
  if (model.ok()) std::ranges::for_each((*model)->graphs, CheckGraph);
}

}  // namespace ethosu::fuzz
