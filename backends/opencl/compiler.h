#pragma once

#include "backends/backend.h"
#include "backends/opencl/executable.h"

namespace ethosu::opencl {

struct Target {
  const Device& device;
  ProgramCache& programs;
  MemoryBudget& budget;
  bool fusion = true;
};

// Plans the arena, builds the programs and sends the constants to the device.
Result<Executable> CompileSubgraph(const Subgraph& part, const Target& target);

}  // namespace ethosu::opencl
