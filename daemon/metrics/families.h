#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "daemon/core/service.h"

namespace ethosu::daemon {

// Every metric as it is now. Of the users it has only `only`, or all if that is null.
std::vector<prometheus::MetricFamily> CollectFamilies(Service& service, const Account* only);

}  // namespace ethosu::daemon
