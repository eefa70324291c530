#include "backends/opencl/compiler.h"

#include <map>
#include <unordered_set>

#include "backends/memory_planner.h"
#include "backends/opencl/generator.h"
#include "common/integer_math.h"
#include "common/interruption.h"

namespace ethosu::opencl {
namespace {

// Our guess at what a driver holds for one program. Charging it also bounds the time that a model
// full of different kernels can spend in the compiler.
constexpr size_t kProgramBytes = size_t{256} << 10;
constexpr size_t kMaxPinnedBytes = size_t{1} << 20;

class Compiler {
 public:
  Compiler(const Subgraph& part, Schedule schedule, const Target& target)
      : part_(part),
        schedule_(std::move(schedule)),
        target_(target),
        traits_(target.device.traits()),
        constants_(target.budget, traits_.max_buffer_bytes) {}

  Result<Executable> Run() {
    ETHOSU_TRY(PlaceTensors());
    executable_.uploads = Transfers(part_.inputs);
    std::erase_if(executable_.uploads, [](const Transfer& upload) { return upload.address < 0; });
    executable_.downloads = Transfers(part_.outputs);
    Pin(executable_.downloads);
    Pin(executable_.uploads);
    AddStep("copy in", part_.nodes.front()->node);
    for (const Group& group : schedule_.groups) ETHOSU_TRY(AddLaunches(group));
    AddStep("copy out", part_.nodes.back()->node);
    ETHOSU_TRY(SendConstants());
    return std::move(executable_);
  }

 private:
  // For each tensor in memory, the groups during which it holds something.
  std::map<TensorId, MemoryBlock> Lifetimes() const {
    std::map<TensorId, MemoryBlock> blocks;
    const auto use = [&](TensorId id, int first_step, int step) {
      const MemoryBlock fresh{part_.tensors[id].type.byte_size(), first_step};
      blocks.emplace(id, fresh).first->second.last_step = step;
    };
    int step = 0;
    for (const Group& group : schedule_.groups) {
      for (const Member& member : group.members) {
        for (const TensorId id : member.layer.inputs) {
          if (schedule_.stored.contains(schedule_.Origin(id))) use(schedule_.Origin(id), 0, step);
        }
        for (const TensorId id : member.node->outputs) {
          if (schedule_.stored.contains(id) ||
              std::holds_alternative<Standalone>(member.layer.form))
            use(id, step, step);
        }
      }
      ++step;
    }
    for (const TensorId id : part_.outputs) use(schedule_.Origin(id), 0, step);
    return blocks;
  }

  Status PlaceTensors() {
    std::vector<TensorId> ids;
    std::vector<MemoryBlock> blocks;
    for (const auto& [id, block] : Lifetimes()) {
      if (const std::optional<SharedBytes>& value = part_.tensors[id].value) {
        ETHOSU_ASSIGN(addresses_[id], constants_.Add(value->span()));
      } else {
        ids.push_back(id);
        blocks.push_back(block);
      }
    }
    const MemoryPlan plan = PlanMemory(blocks);
    if (plan.bytes > traits_.max_buffer_bytes) {
      return Unsupported("its tensors take {} bytes, and the device's limit is {}", plan.bytes,
                         traits_.max_buffer_bytes);
    }
    for (size_t index = 0; index < ids.size(); ++index)
      addresses_[ids[index]] = static_cast<Address>(plan.offsets[index]);
    executable_.arena_bytes = plan.bytes;
    return {};
  }

  // Of those tensors that are on the device and not empty.
  std::vector<Transfer> Transfers(const std::vector<TensorId>& ids) const {
    std::vector<Transfer> transfers;
    for (size_t index = 0; index < ids.size(); ++index) {
      const auto address = addresses_.find(schedule_.Origin(ids[index]));
      const size_t bytes = part_.tensors[ids[index]].type.byte_size();
      if (address != addresses_.end() && bytes > 0)
        transfers.push_back({index, address->second, bytes});
    }
    return transfers;
  }

  // A driver may take tens of microseconds to start a copy from or to ordinary memory. For small
  // tensors, one more copy of our own is quicker.
  void Pin(std::vector<Transfer>& transfers) {
    for (Transfer& transfer : transfers) {
      if (executable_.pinned_bytes + transfer.bytes > kMaxPinnedBytes) continue;
      transfer.pinned = executable_.pinned_bytes;
      executable_.pinned_bytes += RoundUp(transfer.bytes, kTensorAlignment);
    }
  }

  void AddStep(std::string operators, const Node& first) {
    executable_.steps.push_back({"opencl", std::move(operators), first.index});
  }

  Status AddLaunches(const Group& group) {
    ETHOSU_ASSIGN(std::vector<GeneratedKernel> kernels,
                  Generate(group, {part_.tensors, schedule_, addresses_, traits_, constants_}));
    for (GeneratedKernel& kernel : kernels) {
      ETHOSU_TRY(CheckInterruption());
      const bool is_new = sources_.insert(kernel.source).second;
      ETHOSU_ASSIGN(executable_.reservations.emplace_back(),
                    target_.budget.Reserve(is_new ? kProgramBytes : kKernelBytes, "a GPU kernel"));
      ETHOSU_ASSIGN(Program program, target_.programs.Get(kernel.source));
      executable_.launches.push_back({std::move(program), std::move(kernel.arguments),
                                      kernel.work_items, kernel.work, executable_.steps.size()});
    }
    std::string operators;
    for (const Member& member : group.members)
      operators += (operators.empty() ? "" : "+") + member.node->op;
    AddStep(std::move(operators), *group.members[0].node);
    return {};
  }

  Status SendConstants() {
    const Device& device = target_.device;
    ETHOSU_ASSIGN(executable_.constants,
                  device.Allocate(constants_.bytes(), target_.budget, "weights on the GPU"));
    for (const ConstantPool::Piece& piece : constants_.pieces()) {
      if (piece.memory.size() == 0) continue;
      ETHOSU_TRY(
          Check(device.api().EnqueueWriteBuffer(device.queue(), executable_.constants.memory.get(),
                                                CL_TRUE, piece.offset, piece.memory.size(),
                                                piece.memory.data(), 0, nullptr, nullptr),
                "sending weights"));
    }
    // A run may use the other queue.
    return Check(device.api().Finish(device.queue()), "sending weights");
  }

  const Subgraph& part_;
  const Schedule schedule_;
  const Target& target_;
  const DeviceTraits& traits_;
  ConstantPool constants_;
  std::unordered_map<TensorId, Address> addresses_;
  std::unordered_set<std::string> sources_;
  Executable executable_;
};

}  // namespace

Result<Executable> CompileSubgraph(const Subgraph& part, const Target& target) {
  ETHOSU_ASSIGN(Schedule schedule, MakeSchedule(part, target.fusion));
  return Compiler(part, std::move(schedule), target).Run();
}

}  // namespace ethosu::opencl
