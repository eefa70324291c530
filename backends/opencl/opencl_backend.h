#pragma once

#include <string>

#include "backends/backend_source.h"

namespace ethosu {

struct OpenClOptions {
  // A name or path for dlopen: the system's ICD loader, or a vendor's own library.
  std::string library = "libOpenCL.so.1";
  // Takes only a device whose name contains this. Of several, a GPU comes first.
  std::string device;
  // Whether element-wise operators join the kernel before them. Results are the same either way.
  bool fusion = true;
  // Where built programs last from one start to the next. If empty, they stay in memory only.
  std::string cache_folder;
};

// Loads the library, which then stays loaded, and opens a device. A failure says why there is none.
Result<StartedBackend> CreateOpenClBackend(const OpenClOptions& options = {});

}  // namespace ethosu
