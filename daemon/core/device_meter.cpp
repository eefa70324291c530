#include "daemon/core/device_meter.h"

namespace ethosu::daemon {

size_t DeviceMeter::Close() {
  closed_ = true;
  return bytes_;
}

Result<std::unique_ptr<Workload>> DeviceMeter::Compile(const Subgraph& part,
                                                       const CompileOptions& options) const {
  if (closed_) {
    return FailedPrecondition(
        "the NPU takes no operator from a loop or branch whose shapes depend on data; load the "
        "model with CPU backends only");
  }
  const size_t before = options.budget.used();
  ETHOSU_ASSIGN(std::unique_ptr<Workload> workload, npu_.Compile(part, options));
  bytes_ += options.budget.used() - before;
  return workload;
}

}  // namespace ethosu::daemon
