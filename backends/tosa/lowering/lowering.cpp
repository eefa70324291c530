#include "backends/tosa/lowering/lowering.h"

#include <algorithm>
#include <set>

#include "backends/tosa/lowering/node_lowering.h"
#include "backends/tosa_nodes.h"
#include "ops/operator.h"

namespace ethosu {
namespace tosa {
namespace {

// Empty if TOSA can hold it.
std::string WhyUnfit(const Tensor& tensor) {
  using enum DType;
  if (tensor.variable) return "TOSA keeps no state";
  if (!ops::TypeSet{kBool, kInt8, kUint8, kInt16, kInt32, kFloat32}.Has(tensor.type.dtype))
    return fmt::format("TOSA has no type {}", NameOf(tensor.type.dtype));
  return tensor.type.element_count() == 0 ? "TOSA has no empty tensors" : "";
}

Tensor WithoutScales(const Tensor& tensor) {
  return {
      .name = tensor.name, .type = {tensor.type.dtype, tensor.type.shape}, .value = tensor.value};
}

}  // namespace

Lowering::Lowering(const Subgraph& part, MemoryBudget& budget) : Builder(budget), part_(part) {}

const TensorType& Lowering::input_type(int index) const {
  return part_.tensors[node().inputs[index]].type;
}

const TensorType& Lowering::output_type(int index) const {
  return part_.tensors[node().outputs[index]].type;
}

TensorId Lowering::Find(TensorId original, bool as_signed) {
  const Tensor& tensor = part_.tensors[original];
  const bool flipped = as_signed && tensor.type.dtype == DType::kUint8;
  auto& wanted = flipped ? flipped_ : values_;
  if (const auto found = wanted.find(original); found != wanted.end()) return found->second;
  if (flipped || flipped_.contains(original))
    return wanted[original] = FlipSign(Find(original, !flipped));
  return wanted[original] = AddTensor(WithoutScales(tensor));
}

TensorId Lowering::Input(int index) {
  const TensorId original = node().inputs[index];
  const std::string unfit = WhyUnfit(part_.tensors[original]);
  return unfit.empty() ? Find(original, true) : Refuse(unfit);
}

void Lowering::SetOutput(TensorId value, int index) {
  const TensorType& output = output_type(index);
  value = Reshape(value, output.shape);
  (output.dtype == DType::kUint8 ? flipped_ : values_)[node().outputs[index]] = value;
}

TensorId Lowering::Requantize(Bounded sums, Scaling scaling, kernels::OutputRange range) {
  const DType dtype = output_type().dtype;
  return Rescale(
      sums, 0, std::move(scaling), Signed(dtype),
      {Signed(dtype, range.zero_point), Signed(dtype, range.min), Signed(dtype, range.max)});
}

Bounded Lowering::Widen(int index, int32_t zero_point, int left_shift) {
  const DType dtype = input_type(index).dtype;
  const Bounded input{Input(index), BoundOf(dtype)};
  // A RESCALE's result must stay within 30 bits.
  const bool at_once = input.bound << left_shift <= 1 << 29;
  TensorId wide =
      Rescale(input, Signed(dtype, zero_point), {{{1U << (at_once ? left_shift : 0), 0}}}).tensor;
  if (!at_once) wide = CombineWith("LOGICAL_LEFT_SHIFT", wide, left_shift);
  return {wide, input.bound << left_shift};
}

// A node that is a TOSA operator already.
void Lowering::Keep() {
  Node kept = node();
  for (auto* side : {&kept.inputs, &kept.outputs}) {
    for (TensorId& id : *side) id = Find(id, false);
  }
  AddNode(std::move(kept), current_->operation);
}

void Lowering::Lower() {
  if (IsTosaOperator(node())) return Keep();
  for (const TensorId id : node().outputs) {
    const std::string unfit = WhyUnfit(part_.tensors[id]);
    if (!unfit.empty()) return void(Refuse(unfit));
  }
  if (LowerMoves(*this)) return;
  for (const auto lower : {LowerWeighted, LowerPooling, LowerQuantized, LowerFloat, LowerResize}) {
    if (const std::optional<TensorId> output = lower(*this)) return SetOutput(*output);
  }
  Refuse();
}

Result<std::unique_ptr<const ExpandedSubgraph>> Lowering::Run() && {
  auto lowered = std::make_unique<ExpandedSubgraph>();
  Subgraph& part = lowered->part;
  for (const TensorId id : part_.inputs) part.inputs.push_back(Find(id, false));
  for (const PreparedNode* node : part_.nodes) {
    current_ = node;
    node_graph_ = node->node.graph;
    node_index_ = node->node.index;
    Lower();
    ETHOSU_TRY(status());
  }
  std::set<TensorId> taken(part.inputs.begin(), part.inputs.end());
  for (const TensorId id : part_.outputs) {
    TensorId output = Find(id, false);
    if (tensors_[output].value || !taken.insert(output).second) output = Map("IDENTITY", output);
    tensors_[output].name = part_.tensors[id].name;
    part.outputs.push_back(output);
  }
  ETHOSU_TRY(status());
  lowered->tensors = std::move(tensors_);
  lowered->nodes = std::move(nodes_);
  lowered->memory = std::move(memory_);
  part.tensors = lowered->tensors;
  for (const PreparedNode& node : lowered->nodes) part.nodes.push_back(&node);
  KeepNeededNodes(part);
  return lowered;
}

}  // namespace tosa

Result<std::unique_ptr<const ExpandedSubgraph>> LowerToTosa(const Subgraph& part,
                                                            MemoryBudget& budget) {
  return tosa::Lowering(part, budget).Run();
}

Status CheckLowering(const PreparedNode& node, std::span<const Tensor> tensors) {
  ETHOSU_TRY(node.operation.runnable);
  Subgraph alone{tensors, {&node}, node.node.inputs, node.node.outputs};
  std::erase(alone.inputs, kNoTensor);
  // What the attempt holds is gone at once, and no more than a few times the node's constants.
  return LowerToTosa(alone, *MemoryBudget::Create("memory")).status();
}

}  // namespace ethosu
