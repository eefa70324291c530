#include "sim/message.h"

#include <algorithm>

#include "graph/npu/little_endian.h"
#include "graph/tflite/reader.h"

namespace ethosu::sim {
namespace {

using hal::Interface;

constexpr FailureMaker Overrun{Code::kDataLoss};

// NXP's earlier firmware has a table of sizes as its second buffer, and writes addresses after it.
Result<size_t> UseRegionTable(Bytes table) {
  if (table.size() < 8) return Overrun("the firmware read past the layout buffer");
  const uint64_t regions = npu::ReadUnsigned(table, 0, 4) + npu::ReadUnsigned(table, 4, 4) + 3;
  if (table.size() < 8 + 12 * regions) return Overrun("the firmware wrote past the layout buffer");
  std::ranges::fill(table.subspan(8 + 4 * regions, 8 * regions), std::byte{0xAD});
  return npu::ReadUnsigned(table, 8 + 4 * npu::kFastScratchRegion, 4);
}

Bytes From(Bytes bytes, size_t offset) { return bytes.subspan(std::min(offset, bytes.size())); }

// The firmware knows these and no others.
Result<uint32_t> TypeCode(DType dtype) {
  constexpr std::pair<DType, uint32_t> kCodes[] = {{DType::kFloat32, 0},
                                                   {DType::kInt32, 2},
                                                   {DType::kUint8, 3},
                                                   {DType::kInt16, 7},
                                                   {DType::kInt8, 9}};
  for (const auto& [known, code] : kCodes) {
    if (known == dtype) return code;
  }
  return Unsupported("the kernel interface has no inputs or outputs of type {}", NameOf(dtype));
}

Result<std::vector<ModelDescription::Port>> DescribePorts(const Graph& graph,
                                                          const std::vector<TensorId>& ids) {
  std::vector<ModelDescription::Port> ports;
  for (const TensorId id : ids) {
    const Tensor& tensor = graph.tensors[id];
    ETHOSU_ASSIGN(const uint32_t type, TypeCode(tensor.type.dtype));
    ports.push_back({type, tensor.type.shape, tensor.type.byte_size(), tensor.arena_offset});
  }
  return ports;
}

}  // namespace

Result<OperatorMemory> FindOperatorMemory(Interface kernel, const InferenceMessage& message) {
  const size_t before_constants = kernel == Interface::kNxp ? 2 : 1;
  const std::vector<Bytes>& inputs = message.inputs;
  if (inputs.size() < before_constants) return Overrun("the firmware used a buffer that it lacks");
  OperatorMemory memory = {.arena = From(inputs[0], message.arena_offset)};
  if (inputs.size() == before_constants + 1) {
    memory.constants = From(inputs.back(), message.constants_offset);
  }
  if (kernel == Interface::kNxp) {
    ETHOSU_ASSIGN(memory.fast_scratch_bytes, UseRegionTable(inputs[1]));
  }
  return memory;
}

Result<Bytes> FindModelArena(const InferenceMessage& message) {
  if (message.inputs.empty()) return Overrun("the firmware used an arena that it lacks");
  return message.inputs[0];
}

Result<std::span<const Bytes>> FindInputBuffers(Interface kernel, const InferenceMessage& message,
                                                std::span<const size_t> sizes) {
  std::span<const Bytes> buffers = message.inputs;
  if (IsNxp(kernel)) {
    ETHOSU_TRY(FindModelArena(message).status());
    buffers = buffers.subspan(1);
    if (buffers.empty()) return buffers;
  }
  if (buffers.size() != sizes.size()) {
    return Aborted("the model has {} input(s), and the inference {} buffer(s) for them",
                   sizes.size(), buffers.size());
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (buffers[i].size() == sizes[i]) continue;
    return Aborted("input {} takes {} bytes, and its buffer's window has {}", i, sizes[i],
                   buffers[i].size());
  }
  return buffers;
}

Status AppendOutputs(Interface kernel, std::span<const std::span<const std::byte>> outputs,
                     InferenceMessage& message) {
  if (message.outputs.empty()) return {};
  if (message.outputs.size() != outputs.size()) {
    return Aborted("the model has {} output(s), and the inference {} buffer(s) for them",
                   outputs.size(), message.outputs.size());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    Bytes& room = message.outputs[i];
    if (outputs[i].size() > room.size()) {
      return Aborted("output {} takes {} bytes, and its buffer has {} after its window", i,
                     outputs[i].size(), room.size());
    }
    std::ranges::copy(outputs[i], room.begin());
    // NXP's reports all the room as written.
    if (!IsNxp(kernel)) room = room.first(outputs[i].size());
  }
  return {};
}

Result<ModelDescription> DescribeModel(std::span<const std::byte> file) {
  const auto budget = MemoryBudget::Create("the firmware's memory");
  ETHOSU_ASSIGN(const auto model, ReadTflite({nullptr, file}, *budget));
  const Graph& graph = model->graphs.front();
  ModelDescription description = {.text = model->description};
  description.compiled = std::ranges::any_of(
      graph.tensors, [](const Tensor& tensor) { return tensor.arena_offset.has_value(); });
  ETHOSU_ASSIGN(description.inputs, DescribePorts(graph, graph.inputs));
  ETHOSU_ASSIGN(description.outputs, DescribePorts(graph, graph.outputs));
  return description;
}

}  // namespace ethosu::sim
