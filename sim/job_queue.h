// Gives the NPU one job at a time, takes the set time over each, and lets things go wrong.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "sim/kernel.h"
#include "sim/message.h"
#include "sim/silicon.h"

namespace ethosu::sim {

// Holds the memory that it uses.
struct QueuedJob {
  std::function<Result<Work>(Silicon&)> run;  // Called without the kernel's lock.
  std::function<void(Outcome, const Work&)> end;
  bool aborting = false;
};

// Made and destroyed without the kernel's lock.
class JobQueue {
 public:
  JobQueue(Kernel& kernel, std::function<void()> vanish);
  ~JobQueue();

  void Push(std::shared_ptr<QueuedJob> job);
  void FaultNextJob(JobFault fault) { faults_[jobs_begun_ + 1] = fault; }

  bool idle() const { return jobs_.empty(); }
  bool firmware_crashed() const { return crashed_; }

  // Arm's reset: jobs that were aborting end, and the others are sent again.
  void Reset();
  // The firmware is stopped and started. Its jobs never end, and never let go of their memory.
  void RestartFirmware();
  // The driver goes away.
  void FailAll();

  int64_t jobs_begun() const { return jobs_begun_; }

 private:
  void Serve();
  void Begin();
  void Execute();
  void Stall(JobFault fault);
  void End(Outcome outcome, const Work& work = {});
  void Interrupt();

  Kernel& kernel_;
  std::function<void()> vanish_;
  Silicon silicon_;
  std::map<int64_t, JobFault> faults_;
  std::deque<std::shared_ptr<QueuedJob>> jobs_;
  std::vector<std::shared_ptr<QueuedJob>> forgotten_;
  int64_t jobs_begun_ = 0;
  int64_t interruptions_ = 0;
  Clock::time_point free_since_;
  bool executing_ = false;
  bool crashed_ = false;
  bool npu_taken_ = false;  // NXP's firmware does not release it after a failure.
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace ethosu::sim
