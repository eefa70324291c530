#include "backends/tosa_nodes.h"

#include <algorithm>

#include "common/host_memory.h"

namespace ethosu::tosa {

void KeepNeededNodes(Subgraph& part) {
  std::vector<bool> needed(part.tensors.size());
  for (const TensorId id : part.outputs) needed[id] = true;
  for (auto at = part.nodes.rbegin(); at != part.nodes.rend(); ++at) {
    const Node& node = (*at)->node;
    if (std::ranges::none_of(node.outputs, [&](TensorId id) { return needed[id]; })) {
      *at = nullptr;
      continue;
    }
    for (const TensorId id : node.inputs) needed[id] = true;
  }
  std::erase(part.nodes, nullptr);
}

Result<SharedBytes> Evaluate(const Node& node, const ops::Operation& operation,
                             std::span<const Tensor> tensors, MemoryBudget& budget) {
  ETHOSU_ASSIGN(HostMemory result, HostMemory::Allocate(tensors[node.outputs[0]].type.byte_size(),
                                                        budget, "a constant worked out at load"));
  std::vector<std::byte*> inputs(node.inputs.size());
  std::ranges::transform(node.inputs, inputs.begin(), [&](TensorId id) {
    return const_cast<std::byte*>(tensors[id].value->data());
  });
  std::byte* const output = result.data();
  for (int tile = 0; tile < operation.tiles; ++tile)
    ETHOSU_TRY(operation.Run({inputs, {&output, 1}, nullptr, tile}));
  return std::move(result).Freeze();
}

}  // namespace ethosu::tosa
