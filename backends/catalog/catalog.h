// The list of this build's backends, but for the NPU's, which needs an open device.
#pragma once

#include <string>
#include <vector>

#include "backends/backend_source.h"
#include "backends/opencl/opencl_backend.h"

namespace ethosu {

struct CatalogOptions {
  std::string simd;  // The instruction set. Empty for the best.
  OpenClOptions opencl;
  std::vector<std::string> plugin_folders;
};

// Appends to `sources`, the most preferred first.
void AddCatalog(const CatalogOptions& options, std::vector<BackendSource>& sources);

}  // namespace ethosu
