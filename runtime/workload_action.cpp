#include "runtime/workload_action.h"

#include <algorithm>

#include "runtime/frame.h"
#include "runtime/shared_tensors.h"

namespace ethosu::runtime {
namespace {

struct WorkloadAction final : Action {
  Result<std::unique_ptr<Task>> CreateTask(Environment& environment,
                                           MemoryBudget& budget) const override;
  bool MayShare(TensorId id) const override { return std::ranges::binary_search(shareable, id); }

  std::unique_ptr<Workload> workload;
  size_t inputs = 0;
  size_t outputs = 0;
  std::vector<TensorId> shareable;
  // The entry that we add to a profile, unless the backend knows its steps and adds its own.
  StepTime profile_entry;
};

class WorkloadTask final : public Task {
 public:
  WorkloadTask(const WorkloadAction& action, std::unique_ptr<Runner> runner)
      : action_(action),
        runner_(std::move(runner)),
        inputs_(action.inputs),
        outputs_(action.outputs) {}

  Result<Progress> Run(Frame& frame, const Step& step, RunContext& context) override {
    for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i] = frame.data(step.inputs[i]);
    for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i] = frame.data(step.outputs[i]);
    const WorkloadMemory memory{inputs_, outputs_, frame.arena() + step.scratch_offset};
    if (context.profile) return RunTimed(memory, context);
    return runner_->Run(memory, context);
  }

  void Abandon() override {
    runner_->Abandon();
    time_ = {};
    has_own_entries_ = false;
  }

 private:
  Result<Progress> RunTimed(const WorkloadMemory& memory, RunContext& context) {
    const size_t entries = context.profile->size();
    const auto start = std::chrono::steady_clock::now();
    Result<Progress> progress = runner_->Run(memory, context);
    time_ += std::chrono::steady_clock::now() - start;
    has_own_entries_ |= context.profile->size() > entries;
    if (progress.ok() && *progress == Progress::kDone) {
      const std::chrono::nanoseconds time = std::exchange(time_, {});
      if (!std::exchange(has_own_entries_, false)) {
        context.profile->emplace_back(action_.profile_entry).time = time;
      }
    }
    return progress;
  }

  const WorkloadAction& action_;
  std::unique_ptr<Runner> runner_;
  std::vector<std::byte*> inputs_;
  std::vector<std::byte*> outputs_;
  std::chrono::nanoseconds time_{};
  bool has_own_entries_ = false;
};

Result<std::unique_ptr<Task>> WorkloadAction::CreateTask(Environment& /*environment*/,
                                                         MemoryBudget& budget) const {
  ETHOSU_ASSIGN(std::unique_ptr<Runner> runner, workload->CreateRunner(budget));
  return std::make_unique<WorkloadTask>(*this, std::move(runner));
}

// As "CONV_2D+ADD".
std::string OperatorsOf(const Subgraph& part) {
  constexpr size_t kMostNamed = 16;
  std::string names = part.nodes.front()->node.op;
  for (size_t i = 1; i < std::min(part.nodes.size(), kMostNamed); ++i) {
    names += "+" + part.nodes[i]->node.op;
  }
  return part.nodes.size() > kMostNamed ? names + "+..." : names;
}

}  // namespace

std::unique_ptr<Action> MakeWorkloadAction(std::unique_ptr<Workload> workload,
                                           const Backend& backend, const Subgraph& part) {
  auto action = std::make_unique<WorkloadAction>();
  action->workload = std::move(workload);
  action->inputs = part.inputs.size();
  action->outputs = part.outputs.size();
  action->shareable = FindShareable(backend, part);
  action->profile_entry = {std::string(backend.name()), OperatorsOf(part),
                           part.nodes.front()->node.index};
  return action;
}

}  // namespace ethosu::runtime
