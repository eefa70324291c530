#pragma once

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace ethosu::shm {

// Waits without sleeping, which saves a wake-up, unless other programs want the core.
class Spinner {
 public:
  using Clock = std::chrono::steady_clock;

  bool crowded(Clock::time_point now) const { return now < crowded_until_; }

  // Returns true once `ready` does, or false when it is time to sleep.
  template <class Ready>
  bool Spin(Ready ready, Clock::time_point now, Clock::time_point end) {
    while (now < end && !crowded(now)) {
      // The other side may need this very core.
      ::sched_yield();
      const Clock::time_point before = std::exchange(now, Clock::now());
      if (now - before > kCrowded) crowded_until_ = now + kPenalty * std::min(now - before, kMost);
      if (ready()) return true;
    }
    return false;
  }

 private:
  // A yield that lasts this long gave a whole turn to another program, where a sleeper would have
  // been woken at once. Sleeping for kPenalty times as long bounds what such turns cost.
  static constexpr Clock::duration kCrowded = std::chrono::microseconds(500);
  static constexpr Clock::duration kMost = std::chrono::milliseconds(10);
  static constexpr int kPenalty = 100;

  Clock::time_point crowded_until_;
};

}  // namespace ethosu::shm
