// Lets long work that one thread does in one go, such as a load, be given up from outside.
#pragma once

#include <atomic>

#include "common/status.h"

namespace ethosu {

// While it exists, CheckInterruption on this thread fails with `reason` once `flag` is set.
class InterruptionScope {
 public:
  InterruptionScope(const std::atomic<bool>& flag, Status reason);
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;
  ~InterruptionScope();

 private:
  friend Status CheckInterruption();

  const std::atomic<bool>& flag_;
  const Status reason_;
  const InterruptionScope* const outer_;
};

// Looks at every scope that the calling thread is in. It takes a few nanoseconds.
Status CheckInterruption();

}  // namespace ethosu
