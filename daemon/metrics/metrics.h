// Prometheus metrics. They are worked out when someone asks, from what the service counts anyway.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "daemon/core/service.h"

namespace ethosu::daemon {

// In the text format. Of the users it has only `only`, or all if that is null.
Result<std::string> MetricsText(Service& service, const Account* only);

// Serves them over HTTP at `address`, a HOST:PORT, for as long as the result lasts. An empty
// address serves nothing. Each scrape calls `refresh` first.
Result<std::shared_ptr<void>> ExposeMetrics(Service& service, const std::string& address,
                                            const std::function<void()>& refresh);

}  // namespace ethosu::daemon
