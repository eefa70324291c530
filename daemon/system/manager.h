// The service manager that started the daemon. Without one, these do nothing.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/status.h"
#include "common/unique_fd.h"

namespace ethosu::daemon {

// The sockets that it listens on for us. Call it once, before any thread starts.
Result<std::vector<UniqueFd>> TakePassedSockets();

// Sends lines such as "READY=1". Thread-safe.
void Notify(const std::string& state);

// How long it waits for "WATCHDOG=1" before it kills the daemon.
std::optional<std::chrono::microseconds> WatchdogLimit();

}  // namespace ethosu::daemon
