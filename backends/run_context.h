#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "common/thread_team.h"

namespace ethosu {

// What a workload occupies while it runs. Each has its own queue.
enum class Processor : uint8_t { kCpu, kNpu, kGpu };
inline constexpr size_t kProcessorCount = 3;

enum class Progress : uint8_t { kDone, kYielded };

// The NPU's counters, summed over the `ethos-u` operators of one inference.
struct NpuCounters {
  bool count_cycles = false;
  std::vector<uint32_t> events;  // As the device's kernel interface numbers them.

  uint64_t cycles = 0;
  std::vector<uint64_t> event_counts;  // One for each of `events`.
};

// The time of one step: an operator, or several that a backend fused.
struct StepTime {
  std::string backend;
  std::string operators;  // As "CONV_2D+ADD".
  int first_node = 0;     // Its index in the file.
  std::chrono::nanoseconds time{};
};

// What the scheduler lends to one stretch of a run.
struct RunContext {
  ThreadTeam& team;
  // Set from any thread for a deadline, a cancellation or more urgent work. The run yields at the
  // next tile, and the scheduler then resumes or abandons it.
  const std::atomic<bool>& interrupt;
  NpuCounters* counters = nullptr;
  // If set, each step that ends adds an entry.
  std::vector<StepTime>* profile = nullptr;

  bool should_yield() const { return interrupt.load(std::memory_order_relaxed); }
};

}  // namespace ethosu
