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
  // The entry that we add to a profile. A backend that fuses knows its steps, and adds its own.
  std::optional<StepTime> profile_entry;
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
    if (context.profile && action_.profile_entry) return RunTimed(memory, context);
    return runner_->Run(memory, context);
  }

  void Abandon() override {
    runner_->Abandon();
    time_ = {};
  }

 private:
  Result<Progress> RunTimed(const WorkloadMemory& memory, RunContext& context) {
    const auto start = std::chrono::steady_clock::now();
    Result<Progress> progress = runner_->Run(memory, context);
    time_ += std::chrono::steady_clock::now() - start;
    if (progress.ok() && *progress == Progress::kDone) {
      context.profile->emplace_back(*action_.profile_entry).time = std::exchange(time_, {});
    }
    return progress;
  }

  const WorkloadAction& action_;
  std::unique_ptr<Runner> runner_;
  std::vector<std::byte*> inputs_;
  std::vector<std::byte*> outputs_;
  std::chrono::nanoseconds time_{};
};

Result<std::unique_ptr<Task>> WorkloadAction::CreateTask(Environment& /*environment*/,
                                                         MemoryBudget& budget) const {
  ETHOSU_ASSIGN(std::unique_ptr<Runner> runner, workload->CreateRunner(budget));
  return std::make_unique<WorkloadTask>(*this, std::move(runner));
}

}  // namespace

std::unique_ptr<Action> MakeWorkloadAction(std::unique_ptr<Workload> workload,
                                           const Backend& backend, const Subgraph& part) {
  auto action = std::make_unique<WorkloadAction>();
  action->workload = std::move(workload);
  action->inputs = part.inputs.size();
  action->outputs = part.outputs.size();
  action->shareable = FindShareable(backend, part);
  if (!backend.fuses()) {
    const Node& node = part.nodes.front()->node;
    action->profile_entry = StepTime{std::string(backend.name()), node.op, node.index};
  }
  return action;
}

}  // namespace ethosu::runtime
