#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>

#include "daemon/core/service.h"

namespace ethosu::daemon {

// Tells the service manager that the daemon is alive, each time a probe has come all the way that
// a request does: from the thread that accepts connections to one that serves calls, through the
// scheduler, to a CPU worker. The NPU has a watchdog of its own, since a restart would not mend it.
class Watchdog {
 public:
  // Runs a function on a thread that serves calls.
  using Post = std::function<void(std::function<void()>)>;

  // It must last until the scheduler has drained.
  explicit Watchdog(Service& service);

  // When to call Probe. Never, if the manager does not watch.
  TimePoint next() const { return next_; }
  void Probe(const Post& post);

 private:
  Service& service_;
  const std::optional<std::chrono::microseconds> limit_;
  TimePoint next_;
  Tenant tenant_;
  std::atomic<bool> probing_ = false;
};

}  // namespace ethosu::daemon
