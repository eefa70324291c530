// A subgraph as it is ready to run on a device.
#pragma once

#include <optional>
#include <vector>

#include "backends/opencl/arguments.h"
#include "backends/opencl/driver/program_cache.h"
#include "backends/run_context.h"

namespace ethosu::opencl {

// Our guess at what a driver holds for one kernel with its arguments. None will tell.
inline constexpr size_t kKernelBytes = size_t{4} << 10;

struct Launch {
  Program program;
  std::vector<std::byte> arguments;
  size_t work_items = 0;
  int64_t work = 0;  // Of each work-item, in multiply-adds.
  size_t step = 0;
};

struct Transfer {
  size_t index = 0;  // Among the subgraph's inputs, or its outputs.
  Address address = 0;
  size_t bytes = 0;
  std::optional<size_t> pinned;  // Where it stops on its way, in the runner's pinned memory.
};

struct Executable {
  DeviceBuffer constants;
  size_t arena_bytes = 0;
  size_t pinned_bytes = 0;
  std::vector<Transfer> uploads;
  std::vector<Launch> launches;
  std::vector<Transfer> downloads;
  // For profiles, with no times. The first is the uploads, and the last is the downloads.
  std::vector<StepTime> steps;
  std::vector<Reservation> reservations;
};

}  // namespace ethosu::opencl
