#pragma once

#include <memory>

#include "cli/exec/loaded_network.h"
#include "sim/firmware.h"

namespace ethosu::cli {

// Firmware that hands its jobs to the daemon, one at a time and in order, as the real one runs
// them. It says on standard error why a job failed. Its thread runs until the process ends.
sim::Firmware& StartDaemonFirmware(sim::Kernel& kernel, NpuContext context, const NpuInfo& npu,
                                   Priority priority);

}  // namespace ethosu::cli
