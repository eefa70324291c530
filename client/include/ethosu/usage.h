// How busy a daemon is, and who keeps it so.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ethosu/capabilities.h"

namespace ethosu {
inline namespace client {

// Times and counts of inferences are totals: subtract two readings for a rate. An administrator
// sees every user, client and network, and others see their own.
struct Usage {
  using Duration = std::chrono::nanoseconds;

  struct Processor {
    std::string name;      // "npu", "gpu" or "cpu".
    unsigned workers = 0;  // How many inferences it can run at once.
    unsigned queued = 0;
    unsigned running = 0;
    Duration busy{};  // Summed over its workers.
  };

  struct User {
    std::string name;
    unsigned weight = 0;
    std::vector<Duration> busy;  // On each of `processors`.
    uint64_t succeeded = 0;
    uint64_t failed = 0;
    uint64_t memory_bytes = 0;
    uint64_t memory_quota = 0;
  };

  // A program that holds a session.
  struct Client {
    uint64_t id = 0;
    std::string name;
    std::optional<unsigned> pid;  // Absent over TCP.
    std::string user;
  };

  struct Network {
    uint64_t id = 0;
    uint64_t client = 0;  // 0 if it has none.
    std::string user;
    std::string label;
    std::vector<std::string> backends;
    Priority priority = Priority::kDefault;  // Of its latest inference.
    unsigned pending = 0;                    // Inferences that are queued or running.
    uint64_t succeeded = 0;
    uint64_t failed = 0;
    // Summed over those that succeeded.
    Duration queue_time{};
    Duration compute_time{};
  };

  Duration uptime{};
  std::vector<Processor> processors;
  std::vector<User> users;
  std::vector<Client> clients;
  std::vector<Network> networks;
  uint64_t memory_used_bytes = 0;
  uint64_t memory_bytes = 0;
  uint64_t device_memory_used_bytes = 0;
  uint64_t device_memory_bytes = 0;  // 0 if only the kernel's pool limits it.
};

}  // namespace client
}  // namespace ethosu
