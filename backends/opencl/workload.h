#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/opencl/executable.h"

namespace ethosu::opencl {

// `device` outlives the result.
std::unique_ptr<Workload> CreateWorkload(const Device& device, Executable executable);

}  // namespace ethosu::opencl
