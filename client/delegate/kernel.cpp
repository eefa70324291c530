#include "client/delegate/kernel.h"

#include <algorithm>
#include <cstdio>

#include "client/failure.h"

namespace ethosu::delegate {
namespace {

// An LSTM lists its state as an output for each time step, always in the same place.
npu::Job WithDistinctOutputs(npu::Job job, std::vector<size_t>& ports) {
  for (const npu::Placement& place : std::exchange(job.outputs, {})) {
    const auto known = std::ranges::find_if(job.outputs, [&](const npu::Placement& other) {
      return other.offset == place.offset && other.bytes == place.bytes;
    });
    ports.push_back(known - job.outputs.begin());
    if (known == job.outputs.end()) job.outputs.push_back(place);
  }
  return job;
}

std::vector<int> Sorted(litert::IntArray& array) {
  std::vector<int> items(array.items().begin(), array.items().end());
  std::ranges::sort(items);
  return items;
}

void CheckSizes(const litert::Context& context, const std::vector<int>& tensors,
                const std::vector<npu::Placement>& places) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    const litert::Tensor& tensor = context.tensors[tensors[i]];
    if (tensor.bytes == places[i].bytes) continue;
    Throw(InvalidArgument("tensor {} has {} bytes, but Vela compiled the model for {}", tensors[i],
                          tensor.bytes, places[i].bytes));
  }
}

// Scripts look for the first two of these lines, which NXP's delegate prints too.
void PrintReport(const Inference& inference, const InferenceOptions& asked, int node) {
  if (!asked.count_cycles && asked.pmu_events.empty()) return;
  const InferenceReport report = inference.report();
  if (!asked.pmu_events.empty()) {
    std::string counts;
    for (const uint64_t count : report.pmu_counts) counts += fmt::format(" {}", count);
    fmt::print("Ethos_u PMUs : [{} ]\n", counts);
  }
  if (asked.count_cycles) fmt::print("Ethos-u cycle counter: {}\n", report.cycles);
  if (asked.profile) {
    fmt::print("Ethos-u node {} on {}: queued {} ns, computed {} ns\n", node,
               report.backends.empty() ? "nothing" : report.backends.front(),
               report.queue_time.count(), report.compute_time.count());
  }
  std::fflush(stdout);
}

}  // namespace

void ModelArena::MakeRoomFor(const npu::Job& job) {
  for (size_t r = 0; r < regions_.size(); ++r) {
    const size_t bytes = ArenaBytes(job, kArenaRegions[r]);
    if (bytes <= regions_[r].bytes().size()) continue;
    if (in_use_) Throw(FailedPrecondition("a subgraph was delegated after tensors were allocated"));
    regions_[r] = Check(Mapping::Anonymous(bytes));
  }
}

Arena ModelArena::Use() {
  in_use_ = true;
  return {regions_[0].bytes(), regions_[1].bytes()};
}

Kernel::Step::Step(const Device& device, NpuNode from)
    : node(std::move(from)),
      remote(device, node.npu.payload, WithDistinctOutputs(node.npu.job, ports),
             std::move(node.traffic), node.label) {}

Kernel::Kernel(Settings settings, std::shared_ptr<ModelArena> arena, std::vector<Step> steps,
               litert::Partition& partition)
    : settings_(std::move(settings)),
      model_arena_(std::move(arena)),
      steps_(std::move(steps)),
      inputs_(Sorted(*partition.inputs)),
      outputs_(Sorted(*partition.outputs)) {}

// Empty for a model that was compiled with --separate-io-regions.
std::span<std::byte> Kernel::InArena(const npu::Placement& place) const {
  if (place.region != npu::kScratchRegion) return {};
  return arena_[0].subspan(place.offset, place.bytes);
}

// LiteRT gives no memory to a tensor that nothing writes, and then refuses to run its reader.
void Kernel::Prepare(litert::Context& context, litert::Node& node) {
  arena_ = model_arena_->Use();
  for (const Step& step : steps_) {
    const npu::Job& job = step.node.npu.job;
    CheckSizes(context, step.node.inputs, job.inputs);
    CheckSizes(context, step.node.outputs, job.outputs);
    for (const int scratch : step.node.scratches) {
      std::ranges::replace(node.inputs->items(), scratch, litert::kOmittedTensor);
    }
    // Only a U85's state keeps this address. LiteRT is about to place the others.
    for (size_t i = 0; i < job.inputs.size(); ++i) {
      litert::Tensor& tensor = context.tensors[step.node.inputs[i]];
      if (tensor.data == nullptr && tensor.storage == litert::Storage::kArena) {
        tensor.data = InArena(job.inputs[i]).data();
      }
    }
  }
}

void Kernel::Retire(litert::Context& context) const {
  if (arena_[0].empty()) return;
  for (const Step& step : steps_) {
    for (size_t i = 0; i < step.node.inputs.size(); ++i) {
      std::byte*& data = context.tensors[step.node.inputs[i]].data;
      if (data == InArena(step.node.npu.job.inputs[i]).data()) data = nullptr;
    }
  }
}

void Kernel::Invoke(litert::Context& context) {
  for (const Step& step : steps_) Run(step, context);
}

void Kernel::Run(const Step& step, litert::Context& context) {
  const auto own_memory = [&](int index, const std::vector<int>& shared) {
    const litert::Tensor& tensor = context.tensors[index];
    const bool has = tensor.data && (tensor.variable || std::ranges::binary_search(shared, index));
    return has ? std::span(tensor.data, tensor.bytes) : std::span<std::byte>();
  };
  const NpuNode& node = step.node;
  sources_.clear();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const std::span<std::byte> own = own_memory(node.inputs[i], inputs_);
    sources_.emplace_back(own.empty() ? InArena(node.npu.job.inputs[i]) : own);
  }

  const Inference inference = step.remote.Start(arena_, sources_, settings_.inference);
  if (!inference.wait(settings_.timeout)) {
    Throw(DeadlineExceeded("operator {} (ethos-u) did not end within the timeout of {} ns",
                           node.index, settings_.timeout.count()));
  }
  step.remote.Finish(inference, arena_);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const std::span<const std::byte> bytes = inference.output(step.ports[i]).bytes;
    for (const auto to :
         {InArena(node.npu.job.outputs[i]), own_memory(node.outputs[i], outputs_)}) {
      std::copy_n(bytes.data(), std::min(bytes.size(), to.size()), to.data());
    }
  }
  PrintReport(inference, settings_.inference, node.index);
}

}  // namespace ethosu::delegate
