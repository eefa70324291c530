#include "graph/npu/decoder.h"

#include <algorithm>
#include <utility>

#include "common/interruption.h"
#include "graph/npu/leak_proof.h"
#include "graph/npu/machine.h"

namespace ethosu::npu {
namespace {

// An operation and what the CPU backends make of it, roughly.
constexpr size_t kBytesForOperation = 2048;
// An operation can take as little as one word.
constexpr int64_t kStepsForByte = 32;

bool StartsOperation(const Command& command) {
  return (command.opcode >= kConvolve && command.opcode <= kResize) || command.opcode == kDmaStart;
}

class Decoder {
 public:
  Decoder(const Job& job, MemoryBudget& budget, WorkLimit& work)
      : job_(job), budget_(budget), work_(work) {}

  Status Read() {
    ETHOSU_TRY(work_.Spend(kStepsForByte * std::ssize(job_.stream)));
    ETHOSU_TRY(ReadCommands());
    const auto count = static_cast<size_t>(std::ranges::count_if(commands_, StartsOperation));
    ETHOSU_ASSIGN(program_.memory.emplace_back(),
                  budget_.Reserve(count * kBytesForOperation, "a stream's operations"));
    program_.operations.reserve(count);
    for (const Command& command : commands_) {
      if (Status status = Follow(command); !status.ok()) return status.In(Place(command));
    }
    return work_.Spend(StepsToProve(job_));
  }

  Status Prove() {
    size_t culprit = 0;
    Status status = ProveNoLeak(job_, timings_, program_, budget_, culprit);
    if (status.ok()) return status;
    const std::vector<Operation>& operations = program_.operations;
    if (culprit == operations.size()) return status.In(Place(commands_.back()));
    return status.In(Place(*ReadCommand(job_.stream.span(), operations[culprit].offset)));
  }

  Program Take() && {
    program_.steps = work_.spent();
    return std::move(program_);
  }

 private:
  std::string Place(const Command& command) const {
    const std::string_view name = CommandName(command.opcode, job_.target.product);
    return fmt::format("{} at offset {:#x}", name.empty() ? "command" : name, command.offset);
  }

  Status ReadCommands() {
    ETHOSU_ASSIGN(commands_memory_, budget_.Reserve(job_.stream.size() / 2 * sizeof(Command),
                                                    "reading a command stream"));
    do {
      const size_t offset = commands_.empty() ? 0 : commands_.back().end();
      ETHOSU_ASSIGN(const Command command, ReadCommand(job_.stream.span(), offset));
      commands_.push_back(command);
      if (CommandName(command.opcode, job_.target.product).empty()) {
        return Unsupported("{}: an {} has no known command {:#06x}", Place(command),
                           job_.target.name(), command.opcode);
      }
      if (command.opcode == kIrq) {
        return Unsupported("{}: a driver may take it for the end of the job", Place(command));
      }
      if (command.opcode == kBranch) {
        return Unsupported("{}: what a stream does after a branch cannot be checked",
                           Place(command));
      }
    } while (commands_.back().opcode != kStop);
    // A driver may start the NPU again where it stopped.
    const Command& stop = commands_.back();
    if (stop.end() == job_.stream.size()) return {};
    return InvalidArgument("{}: {} more bytes follow it", Place(stop),
                           job_.stream.size() - stop.end());
  }

  Status Follow(const Command& command) {
    if (command.opcode == kBlockDependency) overlap_command_ = command;
    if (command.sets_register()) {
      machine_.registers.Set(command);
    } else if (command.opcode == kDmaWait) {
      // Other bits can only make it wait for less, or for another channel.
      timing_.pending_dmas = std::min<size_t>(timing_.pending_dmas, command.parameter);
    } else if (command.opcode == kKernelWait) {
      timing_.pending_kernels = std::min<size_t>(timing_.pending_kernels, command.parameter);
    } else if (StartsOperation(command)) {
      return AddOperation(command);
    }
    return {};
  }

  Status AddOperation(const Command& command) {
    ETHOSU_TRY(CheckInterruption());
    const bool dma = command.opcode == kDmaStart;
    Result<Operation> operation = dma ? ReadDma(machine_) : ReadComputation(machine_, command);
    if (operation.ok() && !dma) CheckInnerLayout(*operation, command);
    if (const auto unset = machine_.registers.first_unset()) {
      return InvalidArgument("it needs {}, which the stream has not set",
                             CommandName(*unset, job_.target.product));
    }
    if (!operation.ok()) return operation.status();
    operation->offset = command.offset;
    ETHOSU_TRY(CheckBounds(*operation, dma));
    TrackConstants(*operation, dma);
    if (program_.npu_proof.ok() && !machine_.npu_proof.ok()) {
      program_.npu_proof = machine_.npu_proof.In(Place(command));
    }
    program_.operations.push_back(std::move(*operation));
    timing_.parameter_reads = std::exchange(machine_.parameter_reads, {});
    timing_.overlaps = !overlap_command_ || overlap_command_->parameter != 0;
    if (overlap_command_) timing_.overlap_command = overlap_command_->offset;
    timings_.push_back(std::exchange(timing_, {}));
    return work_.Spend(StepsToProve(program_.operations.back(), timings_.back()));
  }

  // These registers change no result, but lay out the NPU's inner memory.
  void CheckInnerLayout(const Operation& operation, const Command& command) {
    Registers& registers = machine_.registers;
    for (const int opcode : {kOfmBlockWidth, kOfmBlockHeight, kOfmBlockDepth, kAccumulatorFormat})
      registers.Get(opcode);
    if (job_.target.is_u85()) return;
    constexpr int kBankBytes = 1024;
    const int banks = (job_.target.table_base() + kTableMemoryBytes) / kBankBytes;
    const bool two_buffers =
        command.opcode == kElementwise &&
        std::ranges::count(operation.inputs, kNoRegion, &FeatureMap::region) == 0 &&
        operation.inputs.size() == 2;
    const std::array marks = {two_buffers ? registers.Field(kIfm2BufferStart, 0, 6) : 0,
                              registers.Field(kIfmBufferEnd, 0, 6),
                              registers.Field(kAccumulatorStart, 0, 6), banks};
    if (!std::ranges::is_sorted(marks)) {
      machine_.npu_proof = Unsupported(
          "its buffers overlap or lie outside the NPU's {} banks of inner memory", banks);
    }
  }

  Status CheckBounds(const Operation& operation, bool dma) {
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      ETHOSU_TRY(machine_.Touch(operation.inputs[i], operation.layer.inputs[i], false,
                                dma ? "source" : "input"));
    }
    return machine_.Touch(operation.output, operation.layer.output, true,
                          dma ? "destination" : "output");
  }

  void TrackConstants(const Operation& operation, bool dma) {
    const Layer& layer = operation.layer;
    ConstantStore& constants = machine_.constants;
    for (const ByteRange& range : TileRanges(operation.output, layer.output)) {
      const RegionRange written = {operation.output.region, range};
      if (IsContiguousCopy(operation)) {
        const FeatureMap& source = operation.inputs[0];
        constants.NoteCopy({source.region, TileRanges(source, layer.inputs[0])[0]}, written);
      } else {
        constants.NoteWrite(written);
      }
    }
    if (!dma && !layer.activation.table && job_.target.shares_table_memory()) {
      constants.NoteWrite({kTableRegion, {0, kTableMemoryBytes}});
    }
  }

  const Job& job_;
  MemoryBudget& budget_;
  WorkLimit& work_;
  Program program_{.target = job_.target};
  Machine machine_{job_, program_, budget_, work_};
  Reservation commands_memory_;
  std::vector<Command> commands_;
  std::vector<Timing> timings_;
  Timing timing_;  // Of the next operation.
  std::optional<Command> overlap_command_;
};

}  // namespace

Result<Program> Decode(const Job& job, MemoryBudget& budget) {
  WorkLimit work = WorkLimit::ForInput(job.stream.size() + job.constants.size());
  Decoder decoder(job, budget, work);
  ETHOSU_TRY(decoder.Read());
  ETHOSU_TRY(decoder.Prove());
  return std::move(decoder).Take();
}

Result<Program> DecodeUnproved(const Job& job, MemoryBudget& budget, WorkLimit& work) {
  Decoder decoder(job, budget, work);
  ETHOSU_TRY(decoder.Read());
  return std::move(decoder).Take();
}

}  // namespace ethosu::npu
