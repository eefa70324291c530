// Makes /dev/ethosu0 appear for a program, with the simulated kernel's driver behind it.
#pragma once

#include "cli/exec/seccomp.h"
#include "sim/firmware.h"

namespace ethosu::cli {

// From now on the calling thread, and all that it starts, has the node. A thread of this function
// answers for it until the process ends, so `kernel` and `firmware` must last as long.
//
// Only an open for reading and writing finds the node, unless it is `visible`. Every other call
// with a path then comes to us too, which slows it and lets a signal interrupt it.
Status EmulateNode(sim::Kernel& kernel, sim::Firmware& firmware, bool visible);

}  // namespace ethosu::cli
