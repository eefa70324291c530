#pragma once

#include <string>

#include "backends/backend_source.h"

namespace ethosu {

// Loads the shared object at `path` for good, and makes it the backend `name`.
Result<StartedBackend> StartPlugin(const std::string& name, const std::string& path);

}  // namespace ethosu
