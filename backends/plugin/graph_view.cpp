#include "backends/plugin/graph_view.h"

#include <algorithm>

namespace ethosu {
namespace {

const Attributes& AttributesOf(const EthosuNode* node) {
  return *static_cast<const Attributes*>(node->attributes);
}

int32_t IntAttribute(const EthosuNode* node, const char* name, int32_t fallback) {
  return AttributesOf(node).Int(name, fallback);
}

float FloatAttribute(const EthosuNode* node, const char* name, float fallback) {
  return AttributesOf(node).Float(name, fallback);
}

size_t ListAttribute(const EthosuNode* node, const char* name, int32_t* items, size_t capacity) {
  const std::vector<int> list = AttributesOf(node).Ints(name);
  std::copy_n(list.begin(), std::min(list.size(), capacity), items);
  return list.size();
}

EthosuTensor ViewOf(const Tensor& tensor) {
  const TensorType& type = tensor.type;
  return {.type = NameOf(type.dtype).data(),  // A literal, so it ends in a zero.
          .rank = type.shape.size(),
          .shape = type.shape.data(),
          .byte_size = type.byte_size(),
          .scale_count = type.quantization.scales.size(),
          .scales = type.quantization.scales.data(),
          .zero_points = type.quantization.zero_points.data(),
          .axis = type.quantization.axis,
          .constant = tensor.value ? tensor.value->data() : nullptr};
}

}  // namespace

GraphView::GraphView(std::span<const PreparedNode* const> nodes, std::span<const Tensor> tensors) {
  for (const PreparedNode* prepared : nodes) {
    const Node& node = prepared->node;
    nodes_.push_back({.op = node.op.c_str(),
                      .input_count = node.inputs.size(),
                      .inputs = AddOperands(node.inputs, tensors),
                      .output_count = node.outputs.size(),
                      .outputs = AddOperands(node.outputs, tensors),
                      .attributes = &node.attributes});
  }
  graph_ = {.tensor_count = tensors_.size(),
            .tensors = tensors_.data(),
            .node_count = nodes_.size(),
            .nodes = nodes_.data(),
            .int_attribute = IntAttribute,
            .float_attribute = FloatAttribute,
            .list_attribute = ListAttribute};
}

const int32_t* GraphView::AddOperands(const std::vector<TensorId>& ids,
                                      std::span<const Tensor> tensors) {
  std::vector<int32_t>& operands = operands_.emplace_back();
  for (const TensorId id : ids) {
    if (id != kNoTensor && indices_.emplace(id, tensors_.size()).second) {
      tensors_.push_back(ViewOf(tensors[id]));
    }
    operands.push_back(id == kNoTensor ? -1 : IndexOf(id));
  }
  return operands.data();
}

}  // namespace ethosu
