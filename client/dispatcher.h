// Sends one network's inferences down a pipe, and hands each response to its job.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "client/pipe.h"
#include "common/unique_fd.h"

namespace ethosu {
inline namespace client {
namespace detail {

// An inference on its way. Its owner may read `response` once Wait has returned true.
class Job {
 public:
  virtual ~Job() = default;

  Response response;

 private:
  friend class Dispatcher;
  // Runs when a successful response arrives, before anyone can see that the job has ended.
  virtual Status Deliver() = 0;

  uint64_t id_ = 0;
  bool ended_ = false;
  UniqueFd signal_;
};

// A thread that waits also drives the pipe, for itself and for the others, which spares each
// inference a switch between threads. Only descriptors need a thread of ours. Thread-safe.
class Dispatcher {
 public:
  Dispatcher(std::unique_ptr<Pipe> pipe, std::function<bool()> session_alive)
      : pipe_(std::move(pipe)), session_alive_(std::move(session_alive)) {}
  ~Dispatcher();

  Transport transport() const { return pipe_->transport(); }

  // Returns once the request has left. `job` must then last until it has ended or is forgotten.
  // False if the daemon had gone, so that it has not started.
  [[nodiscard]] bool Start(Job& job, Request& request);
  // False if the job had not ended by the deadline.
  bool Wait(const Job& job, Deadline deadline);
  // Waits for the jobs that have been started so far.
  void WaitForAll();
  // Asks the daemon to stop the job. False if it had already ended.
  bool Cancel(const Job& job);
  // Drops the job's response, if it is still to come, and keeps `in_use` until then.
  void Forget(Job& job, std::shared_ptr<void> in_use);
  // A descriptor that is readable once the job has ended.
  int Watch(Job& job);

 private:
  using Lock = std::unique_lock<std::mutex>;

  template <class Condition>
  bool DriveUntil(Lock& lock, Deadline deadline, Condition condition);
  bool DriveOnce(Lock& lock, Deadline deadline);
  bool Send(Lock& lock, const Request& request);
  void AwaitSent(Lock& lock);
  void Receive();
  void Fail(const Status& failure);
  void End(Job& job, const Status& status);
  void RunWatcher();

  const std::unique_ptr<Pipe> pipe_;
  const std::function<bool()> session_alive_;
  Response incoming_;  // Belongs to the thread that drives.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job*> running_;  // Oldest first.
  std::map<uint64_t, std::shared_ptr<void>> forgotten_;
  uint64_t last_id_ = 0;
  Deadline last_send_;
  bool driving_ = false;
  bool sending_ = false;
  bool lost_ = false;  // No job can start, though responses may still wait.
  Status failure_;     // Of the pipe.

  std::condition_variable watch_wanted_;
  int watched_ = 0;  // Running jobs with a descriptor.
  bool closing_ = false;
  std::thread watcher_;
};

}  // namespace detail
}  // namespace client
}  // namespace ethosu
