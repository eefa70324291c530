// Runs jobs on the CPU, the NPU and the GPU, in the order that the policy gives.
#pragma once

#include <array>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "daemon/scheduling/job.h"

namespace ethosu::daemon {

inline Status DaemonStopping() { return Unavailable("the daemon is stopping"); }

// Thread-safe. It holds no lock while it calls a job's Run or Finish.
class Scheduler {
 public:
  struct Options {
    int cpu_workers = 1;  // How many jobs the CPU runs at once.
    int threads = 1;      // For each of those.
  };
  struct Load {
    size_t queued = 0;
    size_t running = 0;
    Duration busy{};
  };

  explicit Scheduler(const Options& options);
  ~Scheduler();

  // Queues a job, which must then be passed to Dispatch. After a refusal Finish is never called.
  Status Enqueue(const std::shared_ptr<Job>& job);
  // With `here`, the calling thread runs the job for as long as it is the job's turn, which saves
  // waking a worker.
  void Dispatch(Job& job, bool here);
  // Ends a job with `reason` as soon as its processor allows, unless it is done by then. False if
  // it had already ended.
  bool Cancel(Job& job, const Status& reason);

  void AddSeat(Lane& lane, int seat);
  Load LoadOf(Processor processor) const;

  // Refuses new jobs and waits for all others to end. Those left after `patience` are cancelled.
  // Returns whether there were any.
  bool Drain(Duration patience);

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Ended = std::vector<std::shared_ptr<Job>>;

  // Room for one running job, on whichever thread takes it.
  struct Slot {
    std::unique_ptr<ThreadTeam> team;
    Job* job = nullptr;
    TimePoint start;
  };
  struct Unit {
    FairQueue queue;
    std::vector<Slot> slots;
    size_t running = 0;
    Duration busy{};
    TimePoint last_end;
    std::condition_variable wake;
    bool wanted = false;  // It gets its workers only then.
    bool has_workers = false;
  };

  static bool IsReady(const Claim& claim);
  Unit& UnitOf(Processor processor) { return units_[static_cast<size_t>(processor)]; }
  bool Interruptible(const Unit& unit) const { return &unit != &npu_; }

  void StartWorkers();
  void Work(Unit& unit);
  Job* Startable(Unit& unit, TimePoint& retry);
  bool RunStretch(Unit& unit, Job& job, Lock& lock);
  void Account(Unit& unit, Job& job, TimePoint start);
  void Stir(Unit& unit);
  void Stir();

  void Watch();
  TimePoint Enforce(TimePoint now, Ended& ended);
  void SetAlarm(TimePoint time);

  void Stop(Job& job, const Status& reason, Ended& ended);
  void End(Job& job, Ended& ended);
  void Conclude(Ended& ended, Lock& lock);

  mutable std::mutex mutex_;
  std::array<Unit, kProcessorCount> units_;
  Unit& npu_ = UnitOf(Processor::kNpu);
  std::map<Job*, std::shared_ptr<Job>> jobs_;
  size_t unfinished_ = 0;
  std::set<std::pair<TimePoint, Job*>> deadlines_;
  TimePoint alarm_ = kNever;
  std::condition_variable alarm_changed_;
  std::condition_variable drained_;
  bool draining_ = false;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace ethosu::daemon
