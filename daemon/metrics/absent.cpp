#include "daemon/metrics/metrics.h"

namespace ethosu::daemon {
namespace {

Status Absent() { return Unsupported("this ethosud was built without ETHOSU_METRICS"); }

}  // namespace

Result<std::string> MetricsText(Service&, const Account*) { return Absent(); }

Result<std::shared_ptr<void>> ExposeMetrics(Service&, const std::string& address,
                                            const std::function<void()>&) {
  if (address.empty()) return nullptr;
  return Absent().In("metrics_listen");
}

}  // namespace ethosu::daemon
