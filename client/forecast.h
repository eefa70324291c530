#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include "client/pipe.h"

namespace ethosu {
inline namespace client {
namespace detail {

// When to spin for a response. A network's inferences take much the same time, so a thread can
// sleep through most of a long one, and still be awake when it ends.
//
// Sent may overlap the other calls, which are for one thread at a time.
class Forecast {
 public:
  using Duration = Deadline::duration;

  struct Window {
    Deadline alarm;  // From then on, sleeping no longer pays.
    Deadline end;
    Duration expected{};
    bool after_sleep = false;  // The wait is too long to spin through.
  };

  // The wait for one request spins for at most `spin`.
  explicit Forecast(Duration spin) : spin_(spin) {}

  void Sent(Deadline now) { sent_.store(now, std::memory_order_relaxed); }
  // What the daemon says that a request took.
  void Took(Duration time) { times_[next_++ % times_.size()] = time; }

  // For the latest request. It lies in the past once that has been Missed.
  Window Due() {
    current_ = sent_.load(std::memory_order_relaxed);
    if (current_ == missed_ || spin_ == Duration::zero()) return {};
    auto sorted = times_;
    std::ranges::sort(sorted);
    const Duration expected = sorted[sorted.size() / 2];
    const Deadline start = current_ + std::max(expected - spin_ / 2, {});
    return {start - kTimerSlack, start + spin_, expected, start - kTimerSlack > current_};
  }
  void Missed() { missed_ = current_; }

 private:
  // How late Linux lets a timer ring by default.
  static constexpr Duration kTimerSlack = std::chrono::microseconds(50);

  const Duration spin_;
  std::atomic<Deadline> sent_{};
  Deadline current_;
  Deadline missed_;
  std::array<Duration, 5> times_{};
  size_t next_ = 0;
};

}  // namespace detail
}  // namespace client
}  // namespace ethosu
