#include "backends/opencl/opencl_backend.h"

namespace ethosu {

Result<StartedBackend> CreateOpenClBackend(const OpenClOptions& /*options*/) {
  return Unavailable("this build was configured with ETHOSU_OPENCL=OFF");
}

}  // namespace ethosu
