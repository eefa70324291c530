#include "runtime/program.h"

#include <algorithm>
#include <map>

#include "backends/memory_planner.h"
#include "common/interruption.h"
#include "runtime/partitioner.h"

namespace ethosu::runtime {
namespace {

// Weights that several tensors share count once.
uint64_t ConstantBytes(const Model& model) {
  std::map<const std::byte*, size_t> sizes;
  for (const Graph& graph : model.graphs) {
    for (const Tensor& tensor : graph.tensors) {
      if (tensor.value) sizes[tensor.value->data()] = tensor.value->size();
    }
  }
  uint64_t bytes = 0;
  for (const auto& [data, size] : sizes) bytes += size;
  return std::min<uint64_t>(bytes, kMaxTensorBytes);
}

// Each tensor needs its memory from the step that writes it to the last that reads it or an alias.
Status PlanArena(Program& program, Inputs inputs) {
  std::vector<MemoryBlock> blocks;
  std::map<TensorId, size_t> block_of;
  const auto write = [&](TensorId id, int step) {
    const Tensor& tensor = program.tensors[id];
    if (tensor.value || tensor.variable || program.open[id] || program.home[id] != id) return;
    block_of[id] = blocks.size();
    blocks.push_back({tensor.type.byte_size(), step, step});
  };
  const auto read = [&](TensorId id, int step) {
    const auto found = block_of.find(program.home[id]);
    if (found != block_of.end()) blocks[found->second].last_step = step;
  };

  if (inputs == Inputs::kInArena) {
    for (const TensorId id : program.graph->inputs) write(id, 0);
  }
  const int steps = static_cast<int>(program.steps.size());
  for (int step = 0; step < steps; ++step) {
    for (const TensorId id : program.steps[step].inputs) read(id, step);
    for (const TensorId id : program.steps[step].outputs) write(id, step);
  }
  for (const TensorId id : program.graph->outputs) read(id, steps);
  const size_t first_scratch = blocks.size();
  for (int step = 0; step < steps; ++step) {
    blocks.push_back({program.steps[step].scratch_bytes, step, step});
  }

  size_t room = SIZE_MAX / 2;  // A 32-bit machine's offsets could wrap.
  for (const MemoryBlock& block : blocks) {
    if (block.bytes > room) return ResourceExhausted("the model's tensors are too large");
    room -= block.bytes;
  }
  const MemoryPlan plan = PlanMemory(blocks);
  program.arena_bytes = plan.bytes;
  program.offsets.resize(program.tensors.size());
  for (const auto& [id, block] : block_of) program.offsets[id] = plan.offsets[block];
  for (int step = 0; step < steps; ++step) {
    program.steps[step].scratch_offset = plan.offsets[first_scratch + step];
  }
  return {};
}

void FindMadeOutputs(Program& program) {
  std::vector<bool> made(program.tensors.size());
  for (const Step& step : program.steps) {
    for (const TensorId id : step.outputs) {
      made[id] = !program.tensors[id].value && !program.tensors[id].variable;
    }
  }
  for (const TensorId id : program.graph->outputs) {
    program.makes_output.push_back(made[program.home[id]]);
  }
}

}  // namespace

Loader Loader::ForLoad(const LinkedModel& model, MemoryBudget& budget, Report& report) {
  const uint64_t constants = ConstantBytes(*model.model);
  uint64_t graphs = 0;
  for (const Graph& graph : model.model->graphs) graphs += Footprint(graph);
  return {model, budget, report, (uint64_t{4} << 30) + 32 * constants + 256 * graphs,
          (64 << 20) + 16 * constants};
}

// A run keeps others waiting, so it does little that it can do without.
Loader Loader::ForRun(const LinkedModel& model, MemoryBudget& budget, Report& report) {
  return {.model = model,
          .budget = budget,
          .report = report,
          .work_limit = 1 << 30,
          .folding_left = 256 << 10,
          .in_run = true};
}

Status Loader::Spend(uint64_t work) {
  if (interrupt && *interrupt) return Cancelled("the run was interrupted");
  ETHOSU_TRY(CheckInterruption());
  work_done += work;
  if (work_done <= work_limit) return {};
  return ResourceExhausted("the model reuses its subgraphs or weights too often to be loaded");
}

Argument Program::ArgumentFrom(TensorId id) const {
  const Tensor& tensor = tensors[id];
  if (open[id]) return {tensor.type.dtype};
  return {tensor.type.dtype, tensor.type.shape, tensor.value};
}

std::vector<Argument> Program::ArgumentsFrom(std::span<const TensorId> ids) const {
  std::vector<Argument> arguments;
  for (const TensorId id : ids) arguments.push_back(ArgumentFrom(id));
  return arguments;
}

std::byte* ConstantData(const Tensor& constant) {
  alignas(kTensorAlignment) static const std::byte kNothing[kTensorAlignment] = {};
  return const_cast<std::byte*>(constant.value->empty() ? kNothing : constant.value->data());
}

bool IsSmallInteger(const TensorType& type) {
  const DType dtype = type.dtype;
  return (dtype == DType::kInt32 || dtype == DType::kInt64 || dtype == DType::kBool) &&
         std::cmp_less_equal(type.element_count(), 2 * kMaxRank);
}

Status Compile(Program& program, Inputs inputs, Loader& loader) {
  ETHOSU_TRY(Partition(program, loader));
  FindMadeOutputs(program);
  return PlanArena(program, inputs);
}

}  // namespace ethosu::runtime
