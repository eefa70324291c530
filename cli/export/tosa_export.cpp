#include "cli/export/tosa_export.h"

#include "backends/tosa/lowering/lowering.h"
#include "graph/tosa/writer.h"
#include "ops/operator.h"
#include "runtime/program.h"

namespace ethosu::cli {
namespace {

// What a load would leave for the backends, once it has worked out the shapes and the constants.
Result<std::unique_ptr<runtime::Program>> Specialise(const runtime::LinkedModel& linked,
                                                     MemoryBudget& budget,
                                                     runtime::Report& report) {
  const Graph& graph = linked.graph(0);
  std::vector<runtime::Argument> arguments;
  for (const TensorId id : graph.inputs) {
    const Tensor& input = graph.tensors[id];
    if (!input.unsupported.empty()) return Unsupported("an input's {}", input.unsupported);
    arguments.push_back({input.type.dtype, input.type.shape});
  }
  auto loader = runtime::Loader::ForLoad(linked, budget, report);
  return runtime::Specialise(graph, arguments, loader);
}

Status CheckAll(const runtime::Program& program, runtime::Report& report) {
  for (const runtime::Instruction& instruction : program.instructions) {
    const Node& node = instruction.prepared.node;
    if (instruction.action && node.op.empty())
      return Unsupported("the model cannot be written as TOSA: some shapes depend on its data");
    const Status status = instruction.action ? Unsupported("control flow and state are not lowered")
                                             : CheckLowering(instruction.prepared, program.tensors);
    if (!status.ok()) report.Refuse(node, status.message());
  }
  return report.Verdict("the model cannot be written as TOSA");
}

// An input that nothing reads, or a constant output, has passed no operator's check.
Status CheckPorts(const runtime::Program& program) {
  using enum DType;
  constexpr ops::TypeSet kTypes{kBool, kInt8, kUint8, kInt16, kInt32, kFloat32};
  for (const auto* ports : {&program.graph->inputs, &program.graph->outputs}) {
    for (const TensorId id : *ports) {
      const DType dtype = program.tensors[id].type.dtype;
      if (kTypes.Has(dtype)) continue;
      return Unsupported("the model cannot be written as TOSA, which has no {}", NameOf(dtype));
    }
  }
  return {};
}

}  // namespace

Result<ExportedModel> ExportTosa(std::shared_ptr<const Model> model, MemoryBudget& budget) {
  runtime::Report report;
  ETHOSU_ASSIGN(const auto linked, runtime::Link(std::move(model), 0, {}, budget, report));
  ETHOSU_ASSIGN(const auto program, Specialise(linked, budget, report));
  ETHOSU_TRY(report.Verdict());
  ETHOSU_TRY(CheckAll(*program, report));
  ETHOSU_TRY(CheckPorts(*program));
  Subgraph whole{program->tensors, {}, program->graph->inputs, program->graph->outputs};
  for (const runtime::Instruction& instruction : program->instructions)
    whole.nodes.push_back(&instruction.prepared);
  ETHOSU_ASSIGN(const auto lowered, LowerToTosa(whole, budget));

  const Subgraph& part = lowered->part;
  Graph graph{.tensors = lowered->tensors, .inputs = part.inputs, .outputs = part.outputs};
  for (const PreparedNode* node : part.nodes) graph.nodes.push_back(node->node);
  ETHOSU_ASSIGN(SharedBytes file, WriteTosa(graph));
  return ExportedModel{std::move(file), graph.nodes.size()};
}

}  // namespace ethosu::cli
