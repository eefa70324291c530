#pragma once

#include <sched.h>

#include <algorithm>
#include <chrono>

namespace ethosu::shm {

// Waits without sleeping, which saves a wake-up, unless other threads want the core.
class Spinner {
 public:
  using Clock = std::chrono::steady_clock;

  struct Wait {
    Clock::time_point end;
    bool same_core = false;    // The other side needs this very core.
    Clock::duration period{};  // How far apart such waits are at least.
  };

  bool crowded(Clock::time_point now) const { return now < crowded_until_; }

  // Returns true once `ready` does, or false when it is time to sleep.
  template <class Ready>
  bool Spin(Ready ready, Clock::time_point now, const Wait& wait) {
    while (now < wait.end && !crowded(now)) {
      now = Yield(now, wait);
      const auto next_yield = wait.same_core ? now : std::min(now + kBetweenYields, wait.end);
      do {
        if (ready()) return true;
      } while ((now = Clock::now()) < next_yield);
    }
    return false;
  }

 private:
  // What comes during a yield is seen late, even if nobody took the core.
  static constexpr Clock::duration kBetweenYields = std::chrono::microseconds(5);
  // A yield that lasts this long gave a turn to a third thread, where a sleeper would have been
  // woken at once. Sleeping for many times as long bounds what such turns cost.
  static constexpr Clock::duration kTurn = std::chrono::microseconds(50);
  static constexpr Clock::duration kTurnBesideOtherSide = std::chrono::microseconds(500);
  static constexpr Clock::duration kLongestTurn = std::chrono::milliseconds(10);
  static constexpr int kMostPenalty = 64;

  Clock::time_point Yield(Clock::time_point before, const Wait& wait) {
    ::sched_yield();
    const Clock::time_point now = Clock::now();
    if (now - before < (wait.same_core ? kTurnBesideOtherSide : kTurn)) return now;
    const Clock::duration turn = std::max(std::min(now - before, kLongestTurn), wait.period);
    // An idle machine has a lone interruption now and then too.
    const bool again = before - crowded_until_ < 8 * turn;
    penalty_ = again ? std::min(4 * penalty_, kMostPenalty) : 1;
    crowded_until_ = now + penalty_ * turn;
    return now;
  }

  Clock::time_point crowded_until_;
  int penalty_ = 1;
};

}  // namespace ethosu::shm
