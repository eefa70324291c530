// What a daemon has, and what the caller may use of it.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ethosu {
inline namespace client {

// A higher class goes first, though none starves.
enum class Priority {
  kDefault,  // Normal, or the caller's highest if that is lower.
  kLow,
  kNormal,
  kHigh,
  kUrgent,
};

// In lower case, such as "urgent".
std::string_view name_of(Priority priority);

struct NpuInfo {
  enum class State { kUnknown, kAbsent, kWaiting, kServing, kRecovering, kNeedsRecovery };

  // One thing that the daemon checked.
  struct Finding {
    bool ok = false;
    std::string topic;
    std::string found;
    std::string remedy;  // Empty if there is nothing to do.
  };

  State state = State::kUnknown;
  std::string reason;  // Why it is not serving.
  std::vector<Finding> findings;

  // The rest is set once the device has answered.
  std::string node;
  std::string kernel_interface;
  std::string accelerator;  // As Vela names it, such as "ethos-u65-256".
  bool simulated = false;
  std::vector<std::string> vela_arguments;  // What follows `vela MODEL` to compile for it.
  uint64_t memory_bytes = 0;                // 0 if only the kernel's pool limits it.
  uint64_t memory_used_bytes = 0;
  uint64_t fast_memory_bytes = 0;
  bool counts_cycles = false;
  unsigned event_counters = 0;  // How many PMU events one inference can count.
};

// In lower case, such as "needs recovery".
std::string_view name_of(NpuInfo::State state);

struct BackendInfo {
  std::string name;
  bool available = false;
  std::string detail;        // If available, what it runs on. If not, why.
  bool not_started = false;  // Nothing has asked for it yet, so `available` is not known.
};

// Who the daemon takes this program for.
struct CallerInfo {
  // Amounts of what quotas limit.
  struct Resources {
    uint64_t memory_bytes = 0;
    unsigned networks = 0;
    unsigned buffers = 0;
    unsigned inferences = 0;
    unsigned connections = 0;
    unsigned sessions = 0;
    uint64_t device_memory_bytes = 0;
  };

  std::string user;
  bool administrator = false;
  unsigned weight = 0;
  Priority max_priority = Priority::kDefault;
  std::chrono::milliseconds max_run_time{};
  Resources quota;
  Resources used;
};

struct Capabilities {
  // Why the file of a served model is not the one that is serving.
  struct ServedProblem {
    std::string name;
    std::string problem;
  };

  std::string version;
  bool ready = false;
  NpuInfo npu;
  std::vector<BackendInfo> backends;
  std::vector<std::string> default_backends;  // Most preferred first.
  std::vector<std::string> served_models;
  uint64_t max_model_bytes = 0;
  unsigned threads = 0;      // The CPU threads of one inference.
  unsigned cpu_workers = 0;  // How many inferences the CPU runs at once.
  CallerInfo caller;
  std::vector<ServedProblem> served_problems;
};

}  // namespace client
}  // namespace ethosu
