#include "client/dispatcher.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>

#include "client/failure.h"

namespace ethosu {
inline namespace client {
namespace detail {

Dispatcher::~Dispatcher() {
  if (!watcher_.joinable()) return;
  {
    const Lock lock(mutex_);
    closing_ = true;
  }
  watch_wanted_.notify_one();
  pipe_->Close();
  watcher_.join();
}

template <class Condition>
bool Dispatcher::DriveUntil(Lock& lock, Deadline deadline, Condition condition) {
  while (!condition() && failure_.ok()) {
    const bool in_time = driving_ ? changed_.wait_until(lock, deadline) != std::cv_status::timeout
                                  : DriveOnce(lock, deadline);
    if (!in_time) break;
  }
  return condition();
}

bool Dispatcher::DriveOnce(Lock& lock, Deadline deadline) {
  driving_ = true;
  lock.unlock();
  const Result<Pipe::Event> event = pipe_->Poll(deadline, incoming_);
  lock.lock();
  driving_ = false;
  changed_.notify_all();

  if (!event.ok()) {
    Fail(event.status());
    return true;
  }
  if (*event == Pipe::Event::kSent) sending_ = false;
  if (*event == Pipe::Event::kReceived) Receive();
  return *event != Pipe::Event::kNone;
}

void Dispatcher::Receive() {
  if (incoming_.error_code == static_cast<int>(Code::kNotFound) && !session_alive_()) {
    return Fail(Unavailable("the daemon has ended this program's session"));
  }
  const auto found = std::ranges::find(running_, incoming_.id, &Job::id_);
  if (found == running_.end()) {
    forgotten_.erase(incoming_.id);
    return;
  }
  Job& job = **found;
  job.response = std::move(incoming_);
  End(job, job.response.outcome == Response::Outcome::kOk ? job.Deliver() : Status());
}

void Dispatcher::Fail(const Status& failure) {
  failure_ = failure;
  while (!running_.empty()) End(*running_.back(), failure_);
}

// A failure in `status` takes the place of the response's outcome.
void Dispatcher::End(Job& job, const Status& status) {
  if (!status.ok()) {
    job.response.outcome = Response::Outcome::kError;
    job.response.error_code = static_cast<uint8_t>(status.code());
    job.response.error_message = status.message();
  }
  job.ended_ = true;
  std::erase(running_, &job);
  if (job.signal_.valid()) {
    --watched_;
    ::eventfd_write(job.signal_.get(), 1);
  }
}

void Dispatcher::AwaitSent(Lock& lock) {
  DriveUntil(lock, kNever, [this] { return !sending_; });
}

// No other request may be on its way out. False if the daemon had gone.
bool Dispatcher::Send(Lock& lock, const Request& request) {
  // No daemon restarts in less.
  constexpr auto kShortestRestart = std::chrono::milliseconds(1);
  if (!failure_.ok() || (lost_ && !request.cancel)) return false;
  const Deadline now = Deadline::clock::now();
  const bool make_sure = !request.cancel && now - std::exchange(last_send_, now) > kShortestRestart;
  const Pipe::Progress progress = pipe_->Send(request, make_sure);
  if (progress == Pipe::Progress::kLost) {
    lost_ = true;
    return false;
  }
  sending_ = progress == Pipe::Progress::kPending;
  // A long request moves only while the pipe is driven, and the caller may not come back soon.
  AwaitSent(lock);
  return true;
}

bool Dispatcher::Start(Job& job, Request& request) {
  Lock lock(mutex_);
  AwaitSent(lock);
  request.id = job.id_ = ++last_id_;
  running_.push_back(&job);
  if (Send(lock, request)) return true;
  running_.pop_back();
  return false;
}

bool Dispatcher::Wait(const Job& job, Deadline deadline) {
  Lock lock(mutex_);
  return DriveUntil(lock, deadline, [&] { return job.ended_; });
}

void Dispatcher::WaitForAll() {
  Lock lock(mutex_);
  const uint64_t last = last_id_;
  DriveUntil(lock, kNever, [&] {
    return (running_.empty() || running_.front()->id_ > last) &&
           (forgotten_.empty() || forgotten_.begin()->first > last);
  });
}

bool Dispatcher::Cancel(const Job& job) {
  Lock lock(mutex_);
  if (job.ended_) return false;
  AwaitSent(lock);
  // If the daemon has gone, the job ends by that.
  Send(lock, {.id = job.id_, .cancel = true});
  return true;
}

void Dispatcher::Forget(Job& job, std::shared_ptr<void> in_use) {
  const Lock lock(mutex_);
  if (job.ended_) return;
  End(job, {});
  forgotten_[job.id_] = std::move(in_use);
}

int Dispatcher::Watch(Job& job) {
  const Lock lock(mutex_);
  if (job.signal_.valid()) return job.signal_.get();
  if (!job.ended_ && !watcher_.joinable()) watcher_ = std::thread(&Dispatcher::RunWatcher, this);
  job.signal_ = UniqueFd(::eventfd(job.ended_ ? 1 : 0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!job.signal_.valid()) Throw(ErrnoStatus(errno, "eventfd"));
  if (!job.ended_) {
    ++watched_;
    watch_wanted_.notify_one();
  }
  return job.signal_.get();
}

void Dispatcher::RunWatcher() {
  Lock lock(mutex_);
  while (!closing_) {
    watch_wanted_.wait(lock, [this] { return watched_ > 0 || closing_; });
    DriveUntil(lock, kNever, [this] { return watched_ == 0; });
  }
}

}  // namespace detail
}  // namespace client
}  // namespace ethosu
