#pragma once

#include <functional>
#include <memory>
#include <string>

#include "backends/backend.h"

namespace ethosu {

// What a Placement gives as the backend of an operator that the runtime implements itself, or that
// is placed only once a run has shown its shapes. No backend may have this name.
inline constexpr std::string_view kRuntimeBackend = "runtime";

struct StartedBackend {
  std::shared_ptr<const Backend> backend;
  std::string detail;  // What it runs on.
};

// A backend that has not started yet, and so has cost nothing.
struct BackendSource {
  std::string name;
  // A failure says why this machine lacks it.
  std::function<Result<StartedBackend>()> start;
  // Whether a load that names no backend uses it.
  bool by_default = true;
  // Whether starting it brings code from elsewhere into the process: a driver, or a plug-in.
  bool foreign = false;
  // If set, gives the `detail` or the failure of `start`, and leaves this process as it was.
  std::function<Result<std::string>()> probe;
};

}  // namespace ethosu
