#include "cli/exec/daemon_firmware.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <list>
#include <thread>

#include "cli/output.h"

namespace ethosu::cli {
namespace {

using namespace std::chrono_literals;
using sim::Clock;
using sim::InferenceMessage;
using sim::Outcome;

// A job this short runs within the program's call, which spares it two switches between threads.
constexpr auto kBrief = 200us;
// How soon a running job notices a cancel.
constexpr auto kCancelCheck = 20ms;

// What a network's memo keeps.
struct Record {
  std::shared_ptr<LoadedNetwork> loaded;
  bool brief = false;  // Its last job was.
};

Record& RecordOf(sim::NetworkMemo& memo) {
  if (!memo.kept) memo.kept = std::make_shared<Record>();
  return *static_cast<Record*>(memo.kept.get());
}

struct Job {
  explicit Job(std::shared_ptr<InferenceMessage> message) : message(std::move(message)) {}

  std::shared_ptr<InferenceMessage> message;
  std::shared_ptr<LoadedNetwork> loaded;
  std::optional<Inference> inference;
  Clock::time_point started;
  std::atomic<bool> cancelled = false;
  Outcome outcome = Outcome::kAborted;
  hal::Counts counts;
};

// Lets go of the kernel's lock for a scope.
class Unlocked {
 public:
  explicit Unlocked(sim::Kernel& kernel) : mutex_(kernel.mutex) { mutex_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() { mutex_.lock(); }

 private:
  std::mutex& mutex_;
};

class DaemonFirmware final : public sim::Firmware {
 public:
  DaemonFirmware(sim::Kernel& kernel, NpuContext context, const NpuInfo& npu, Priority priority)
      : kernel_(kernel),
        context_(std::move(context)),
        priority_(priority),
        counts_cycles_(npu.counts_cycles),
        event_counters_(npu.event_counters) {
    std::thread([this] { Serve(); }).detach();
  }

  void Boot() override {}
  bool reachable() const override { return true; }
  int Answer() override { return 0; }

  Result<sim::ModelDescription> Describe(sim::Bytes network, sim::NetworkMemo& memo) override {
    const InferenceMessage message = {.network = network};
    std::shared_ptr<LoadedNetwork> loaded = RecordOf(memo).loaded;
    try {
      const Unlocked unlocked(kernel_);
      if (!loaded || !loaded->Matches(message)) loaded = LoadNetwork(context_, message);
    } catch (const std::exception& error) {
      Complain(fmt::format("the network cannot be loaded: {}", error.what()));
      return Aborted("{}", error.what());
    }
    RecordOf(memo).loaded = loaded;
    return *loaded->description();
  }

  void Run(std::shared_ptr<InferenceMessage> message) override {
    const Record& record = RecordOf(*message->memo);
    Job& job = jobs_.emplace_back(std::move(message));
    if (jobs_.size() == 1 && record.brief) {
      job.loaded = record.loaded;
      if (Advance(job, kBrief)) return End(jobs_.begin());
    }
    wanted_.notify_one();
  }

  int Cancel(const InferenceMessage& message) override {
    const auto find = [&, wanted = &message] {
      return std::ranges::find_if(jobs_, [&](Job& job) { return job.message.get() == wanted; });
    };
    find()->cancelled = true;
    if (find() != jobs_.begin()) End(find());
    return kernel_.Wait(2, [&] { return find() == jobs_.end(); }) ? 0 : -EIO;
  }

 private:
  [[noreturn]] void Serve() {
    std::unique_lock lock(kernel_.mutex);
    while (true) {
      wanted_.wait(lock, [this] { return !jobs_.empty(); });
      Job& job = jobs_.front();
      if (!job.loaded) job.loaded = RecordOf(*job.message->memo).loaded;
      {
        const Unlocked unlocked(kernel_);
        while (!job.cancelled && !Advance(job, kCancelCheck)) continue;
        job.inference.reset();
      }
      End(jobs_.begin());
    }
  }

  // True once the job has its outcome.
  bool Advance(Job& job, std::chrono::nanoseconds patience) {
    try {
      if (!job.inference) Start(job);
      if (!job.inference->wait(patience)) return false;
      job.loaded->Finish(*job.inference, *job.message);
      job.counts = CountsOf(job);
      job.outcome = Outcome::kOk;
    } catch (const std::exception& error) {
      Complain(fmt::format("an inference failed: {}", error.what()));
      const bool rejected = job.inference && job.inference->status() == InferenceStatus::kRejected;
      job.outcome = rejected ? Outcome::kRejected : Outcome::kError;
    }
    return true;
  }

  // Comparing megabytes of weights takes long, so it happens while the daemon is at work.
  void Start(Job& job) {
    const InferenceMessage& message = *job.message;
    const InferenceOptions options = OptionsFor(message.counters);
    job.started = Clock::now();
    if (job.loaded) {
      try {
        job.inference = job.loaded->Start(message, options);
      } catch (const Error&) {
        if (job.loaded->Matches(message)) throw;
      }
      if (job.inference && job.loaded->Matches(message)) return;
      job.inference.reset();
    }
    job.loaded = LoadNetwork(context_, message);
    job.inference = job.loaded->Start(message, options);
  }

  // What the daemon's NPU cannot count reads as 0.
  InferenceOptions OptionsFor(const hal::CounterChoice& counters) const {
    InferenceOptions options = {.priority = priority_,
                                .count_cycles = counters.cycles && counts_cycles_};
    for (const uint32_t event : counters.events) {
      if (event != 0 && options.pmu_events.size() < event_counters_) {
        options.pmu_events.push_back(event);
      }
    }
    return options;
  }

  static hal::Counts CountsOf(const Job& job) {
    const hal::CounterChoice& counters = job.message->counters;
    const auto off = [](uint32_t event) { return event == 0; };
    if (!counters.cycles && std::ranges::all_of(counters.events, off)) return {};
    const InferenceReport report = job.inference->report();
    hal::Counts counts = {.cycles = report.cycles};
    size_t next = 0;
    for (size_t slot = 0; slot < counters.events.size() && next < report.pmu_counts.size();
         ++slot) {
      if (!off(counters.events[slot])) counts.events[slot] = report.pmu_counts[next++];
    }
    return counts;
  }

  void End(std::list<Job>::iterator job) {
    InferenceMessage& message = *job->message;
    if (job->loaded) {
      RecordOf(*message.memo) = {job->loaded, Clock::now() - job->started < kBrief};
    }
    message.reply(job->outcome, job->counts, message);
    jobs_.erase(job);
    kernel_.changed.notify_all();
  }

  sim::Kernel& kernel_;
  NpuContext context_;
  const Priority priority_;
  const bool counts_cycles_;
  const size_t event_counters_;
  std::list<Job> jobs_;  // The first one runs.
  std::condition_variable wanted_;
};

}  // namespace

sim::Firmware& StartDaemonFirmware(sim::Kernel& kernel, NpuContext context, const NpuInfo& npu,
                                   Priority priority) {
  return *new DaemonFirmware(kernel, std::move(context), npu, priority);
}

}  // namespace ethosu::cli
