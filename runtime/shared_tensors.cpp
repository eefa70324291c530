#include "runtime/shared_tensors.h"

#include <algorithm>
#include <map>
#include <set>

#include "ops/moves_bytes.h"

namespace ethosu::runtime {
namespace {

// The lists below speak of these backends' kernels.
constexpr std::string_view kBackends[] = {"ref", "simd"};

// Where these look up a table, it has an entry for every value of the type.
constexpr std::string_view kElementwise[] = {
    "ABS",      "ADD",     "CAST",    "DEQUANTIZE", "HARD_SWISH", "LEAKY_RELU",
    "LOGISTIC", "MAXIMUM", "MINIMUM", "MUL",        "NEG",        "PRELU",
    "QUANTIZE", "RELU",    "RELU6",   "SQUARE",     "SUB",        "TANH"};
constexpr std::string_view kProducts[] = {"BATCH_MATMUL", "CONV_2D", "DEPTHWISE_CONV_2D",
                                          "FULLY_CONNECTED"};
// Their other inputs are axes and sizes.
constexpr std::string_view kOfFirstInput[] = {
    "ARG_MAX", "ARG_MIN",         "AVERAGE_POOL_2D",        "MAX_POOL_2D",
    "MEAN",    "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"};
// SOFTMAX finds a row's maximum, and then looks up each input's distance below it.
constexpr std::string_view kOfOutputsOnly[] = {"SOFTMAX", "TRANSPOSE_CONV"};

bool IsIn(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// How many of the node's first inputs may change under it. Nothing if its outputs may not either.
std::optional<size_t> TolerantInputs(const PreparedNode& prepared) {
  const Node& node = prepared.node;
  if (ops::MovesBytes(prepared.operation) || IsIn(kElementwise, node.op) ||
      IsIn(kProducts, node.op)) {
    return node.inputs.size();
  }
  if (IsIn(kOfFirstInput, node.op)) return 1;
  if (IsIn(kOfOutputsOnly, node.op)) return 0;
  return std::nullopt;
}

// Whether a backend may drop the node, so that its output's readers use its input's memory. An
// 8-bit function becomes a table, which may turn out to change nothing.
bool MayVanish(const PreparedNode& prepared, std::span<const Tensor> tensors) {
  const Node& node = prepared.node;
  return MovesBytes(prepared.operation) ||
         (IsIn(kElementwise, node.op) && SizeOf(tensors[node.inputs[0]].type.dtype) == 1 &&
          SizeOf(tensors[node.outputs[0]].type.dtype) == 1);
}

// Sets of tensors that may have the same memory.
class Aliases {
 public:
  void Join(TensorId a, TensorId b) {
    a = Root(a);
    b = Root(b);
    if (a != b) parents_[a] = b;
  }

  TensorId Root(TensorId id) {
    for (auto link = parents_.find(id); link != parents_.end(); link = parents_.find(id)) {
      const auto next = parents_.find(link->second);
      if (next != parents_.end()) link->second = next->second;
      id = link->second;
    }
    return id;
  }

 private:
  std::map<TensorId, TensorId> parents_;
};

Aliases FindAliases(const Subgraph& part) {
  Aliases aliases;
  for (const PreparedNode* prepared : part.nodes) {
    const Node& node = prepared->node;
    if (node.outputs.empty() || !MayVanish(*prepared, part.tensors)) continue;
    for (const auto* side : {&node.inputs, &node.outputs}) {
      for (const TensorId id : *side) {
        if (id != kNoTensor && !part.tensors[id].value) aliases.Join(id, node.outputs[0]);
      }
    }
  }
  return aliases;
}

}  // namespace

std::vector<TensorId> FindShareable(const Backend& backend, const Subgraph& part) {
  if (!IsIn(kBackends, backend.name())) return {};
  Aliases aliases = FindAliases(part);
  std::set<TensorId> fragile;
  for (const PreparedNode* prepared : part.nodes) {
    const Node& node = prepared->node;
    const std::optional<size_t> tolerant = TolerantInputs(*prepared);
    for (size_t i = tolerant.value_or(0); i < node.inputs.size(); ++i) {
      fragile.insert(aliases.Root(node.inputs[i]));
    }
    for (size_t i = 0; !tolerant && i < node.outputs.size(); ++i) {
      fragile.insert(aliases.Root(node.outputs[i]));
    }
  }
  std::vector<TensorId> shareable;
  for (const auto* side : {&part.inputs, &part.outputs}) {
    for (const TensorId id : *side) {
      if (!fragile.contains(aliases.Root(id))) shareable.push_back(id);
    }
  }
  std::ranges::sort(shareable);
  return shareable;
}

}  // namespace ethosu::runtime
