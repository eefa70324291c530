#include "backends/npu_expansion.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "graph/npu/dataflow/dataflow.h"
#include "graph/npu/npu_operator.h"
#include "ops/layers/softmax.h"
#include "ops/npu/arg_max_idiom.h"
#include "ops/npu/fold_clamps.h"
#include "ops/npu/lowering.h"
#include "ops/npu/softmax_idiom.h"
#include "ops/shape/rearrange.h"

namespace ethosu {
namespace {

using npu::Dataflow;
using ops::Operation;

// With more, planning their memory would take longer than the tuned kernels can make up for.
constexpr size_t kMaxValues = 50'000;

// Seen as an image, with all leading axes as its rows.
npu::Operand OperandOf(const TensorType& type) {
  const auto axis = [&](int from_end) {
    return type.rank() >= from_end ? type.shape[type.rank() - from_end] : 1;
  };
  const int row = std::max(1, axis(2) * axis(1));
  return {.dtype = type.dtype, .size = {type.element_count() / row, axis(2), axis(1)}};
}

// Those that the outputs depend on.
std::vector<bool> FindLive(const Dataflow& flow) {
  std::vector<bool> live(flow.values.size());
  for (const int output : flow.outputs) live[output] = true;
  for (size_t value = live.size(); value-- > 0;) {
    if (!live[value]) continue;
    for (const int input : flow.values[value].inputs) live[input] = true;
  }
  return live;
}

// The order in which to make the live values. A small layer mostly waits for its input, so where
// such layers follow each other, those that do not depend on each other come together, and the CPU
// overlaps them.
std::vector<int> Schedule(const Dataflow& flow) {
  constexpr int64_t kSmallBytes = 512;
  const std::vector<bool> live = FindLive(flow);
  std::vector<int> order;
  std::vector<int> rounds(live.size());
  int first_round = 0;
  int last_round = 0;
  for (int index = 0; index < std::ssize(live); ++index) {
    if (!live[index]) continue;
    const Dataflow::Value& value = flow.values[index];
    const bool computed = std::holds_alternative<npu::Layer>(value.definition);
    int round = first_round;
    for (const int input : value.inputs)
      round = std::max(round, rounds[input] + (computed ? 1 : 0));
    if (value.type.bytes() > kSmallBytes) round = first_round = last_round + 1;
    last_round = std::max(last_round, rounds[index] = round);
    order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](int index) { return rounds[index]; });
  return order;
}

// Roughly what the nodes hold. A convolution has its own copy of its scales.
size_t NodeBytes(const Dataflow& flow) {
  size_t bytes = 0;
  for (const Dataflow::Value& value : flow.values) {
    const auto* layer = std::get_if<npu::Layer>(&value.definition);
    const bool convolves =
        layer != nullptr && std::holds_alternative<npu::Convolution>(layer->arithmetic);
    bytes +=
        2048 +
        (convolves ? value.type.size.depth * (sizeof(int64_t) + sizeof(kernels::Multiplier)) : 0);
  }
  return bytes;
}

class Expander {
 public:
  Expander(const Node& original, const Dataflow& flow, ExpandedSubgraph& expanded)
      : original_(original), flow_(flow), expanded_(expanded), tensor_of_(flow.values.size()) {}

  // `results` has the tensor for each of the dataflow's outputs.
  void Run(const std::vector<TensorId>& results) {
    for (const int value : Schedule(flow_)) tensor_of_[value] = Define(flow_.values[value]);
    // A variable changes only when all that is taken from any variable has been copied.
    std::vector<TensorId> values;
    std::vector<TensorId> variables;
    std::vector<size_t> bytes;
    for (size_t i = 0; i < results.size(); ++i) {
      const TensorId made = tensor_of_[flow_.outputs[i]];
      if (!expanded_.tensors[results[i]].variable) {
        AddIdentity(made, results[i]);
      } else if (made != results[i]) {
        values.push_back(AddIdentity(made, AddTensor(expanded_.tensors[made].type)));
        variables.push_back(results[i]);
        bytes.push_back(expanded_.tensors[results[i]].type.byte_size());
      }
    }
    if (variables.empty()) return;
    AddNode("update", Operation::Plain([bytes](const ops::Operands& io) {
              for (size_t i = 0; i < bytes.size(); ++i)
                std::copy_n(io.inputs[i], bytes[i], io.outputs[i]);
            }),
            std::move(values), std::move(variables));
  }

 private:
  TensorId AddTensor(TensorType type) {
    expanded_.tensors.push_back({.type = std::move(type)});
    return static_cast<TensorId>(expanded_.tensors.size()) - 1;
  }

  TensorId AddNode(const std::string& name, Operation operation, std::vector<TensorId> inputs,
                   TensorId output) {
    AddNode(name, std::move(operation), std::move(inputs), std::vector{output});
    return output;
  }

  void AddNode(const std::string& name, Operation operation, std::vector<TensorId> inputs,
               std::vector<TensorId> outputs) {
    Node node = {.op = fmt::format("{} {}", original_.op, name),
                 .inputs = std::move(inputs),
                 .outputs = std::move(outputs)};
    node.graph = original_.graph;
    node.index = original_.index;
    expanded_.nodes.push_back({std::move(node), std::move(operation)});
    expanded_.part.nodes.push_back(&expanded_.nodes.back());
  }

  TensorId AddIdentity(TensorId from, TensorId to) {
    return AddNode("copy", Operation::Identity(expanded_.tensors[to].type.byte_size()), {from}, to);
  }

  // The value's bytes, in a tensor of the operand's type and shape.
  TensorId View(int value, const npu::Operand& operand) {
    const TensorType wanted = TypeOf(operand);
    const TensorType& own = expanded_.tensors[tensor_of_[value]].type;
    if (own.dtype == wanted.dtype && own.shape == wanted.shape) return tensor_of_[value];
    return AddIdentity(tensor_of_[value], AddTensor(wanted));
  }

  TensorId Define(const Dataflow::Value& value) {
    if (const auto* given = std::get_if<Dataflow::Given>(&value.definition)) {
      return original_.inputs[npu::kFirstDataInput + given->index];
    }
    if (const auto* layer = std::get_if<npu::Layer>(&value.definition))
      return AddLayer(*layer, value.inputs, value.transposed);
    const TensorId tensor = AddTensor(TypeOf(value.type));
    if (const auto* bytes = std::get_if<SharedBytes>(&value.definition)) {
      expanded_.tensors[tensor].value = *bytes;
      expanded_.part.inputs.push_back(tensor);
      return tensor;
    }
    if (const auto* softmax = std::get_if<Dataflow::Softmax>(&value.definition)) {
      return AddNode("softmax", ops::MakeSoftmax(**softmax), {tensor_of_[value.inputs[0]]}, tensor);
    }
    std::vector<TensorId> inputs(value.inputs.size());
    std::ranges::transform(value.inputs, inputs.begin(),
                           [&](int input) { return tensor_of_[input]; });
    return AddNode("copy", ops::Rearrange(std::get<kernels::Rearrangement>(value.definition)),
                   std::move(inputs), tensor);
  }

  // A convolution that is repeated, as in each step of a recurrent layer, has one description, so
  // that a backend can pack its weights once.
  std::vector<npu::Stage> StagesOf(const npu::Layer& layer,
                                   std::span<const std::optional<SharedBytes>> constants,
                                   bool transposed) {
    const auto* convolution = std::get_if<npu::Convolution>(&layer.arithmetic);
    if (convolution == nullptr) return Lower(layer, constants, transposed);
    auto& [last, stages] = lowered_[convolution->weights.get()];
    if (last == nullptr || *last != layer) stages = Lower(layer, constants, transposed);
    last = &layer;
    return stages;
  }

  TensorId AddLayer(const npu::Layer& layer, const std::vector<int>& values, bool transposed) {
    std::vector<std::optional<SharedBytes>> constants;
    for (const int value : values) {
      const auto* bytes = std::get_if<SharedBytes>(&flow_.values[value].definition);
      constants.push_back(bytes != nullptr ? std::optional(*bytes) : std::nullopt);
    }
    TensorId last = kNoTensor;
    for (npu::Stage& stage : StagesOf(layer, constants, transposed)) {
      std::vector<TensorId> inputs;
      if (stage.inputs.empty()) inputs.push_back(last);
      for (const int input : stage.inputs)
        inputs.push_back(View(values[input], layer.inputs[input]));
      last = AddNode(stage.name, std::move(stage.operation), std::move(inputs),
                     AddTensor(TypeOf(stage.output)));
    }
    return last;
  }

  const Node& original_;
  const Dataflow& flow_;
  ExpandedSubgraph& expanded_;
  std::vector<TensorId> tensor_of_;  // Each value.
  std::map<const npu::Weights*, std::pair<const npu::Layer*, std::vector<npu::Stage>>> lowered_;
};

// Adds nothing if it fails.
Status Expand(const Node& node, const npu::NpuOperator& npu, ExpandedSubgraph& expanded,
              MemoryBudget& budget) {
  const std::span data_inputs = std::span(node.inputs).subspan(npu::kFirstDataInput);
  std::vector<npu::Operand> inputs;
  for (const TensorId input : data_inputs)
    inputs.push_back(OperandOf(expanded.tensors[input].type));
  std::vector<TensorId> results = node.outputs;
  for (const int variable : npu.variables) results.push_back(data_inputs[variable]);
  ETHOSU_ASSIGN(Dataflow flow,
                RecoverDataflow(npu.JobWithVariables(), *npu.program, inputs, budget));
  if (flow.values.size() > kMaxValues) return ResourceExhausted("the stream has too many layers");
  ETHOSU_ASSIGN(flow.memory.emplace_back(),
                budget.Reserve(NodeBytes(flow), "a command stream's layers"));
  RecogniseArgMax(flow);
  RecogniseSoftmax(flow);
  FoldClamps(flow);
  Expander(node, flow, expanded).Run(results);
  std::ranges::move(flow.memory, std::back_inserter(expanded.memory));
  return {};
}

}  // namespace

bool IsNpuOperator(const PreparedNode& node) {
  return node.operation.parameters<npu::NpuOperator>() != nullptr;
}

std::unique_ptr<const ExpandedSubgraph> ExpandNpuOperators(const Subgraph& part,
                                                           MemoryBudget& budget) {
  auto expanded = std::make_unique<ExpandedSubgraph>();
  expanded->part = part;
  if (std::ranges::none_of(part.nodes, [](const auto* node) { return IsNpuOperator(*node); }))
    return expanded;
  expanded->tensors.assign(part.tensors.begin(), part.tensors.end());
  expanded->part.nodes.clear();
  for (const PreparedNode* node : part.nodes) {
    const auto* npu = node->operation.parameters<npu::NpuOperator>();
    if (npu == nullptr || !npu->program || !Expand(node->node, *npu, *expanded, budget).ok()) {
      expanded->part.nodes.push_back(node);
    }
  }
  expanded->part.tensors = expanded->tensors;
  return expanded;
}

}  // namespace ethosu
