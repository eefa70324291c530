// Wires the backends of this build to the daemon's configuration.
#pragma once

#include <memory>
#include <vector>

#include "backends/backend_source.h"
#include "daemon/config.h"

namespace ethosu::daemon {

// The most preferred first. `npu` is null if none is in use.
std::vector<BackendSource> BackendSources(const Config& config, const std::shared_ptr<Npu>& npu);

// Fails if the configuration names an unknown backend, or an instruction set that `simd` lacks.
Status CheckBackendSettings(const Config& config);

// For --probe-backend: starts that backend, prints what it runs on or why it is absent, and gives
// the exit status.
int ProbeBackend(const Config& config);

}  // namespace ethosu::daemon
