#pragma once

#include "daemon/core/service.h"

namespace ethosu::daemon {

// Gives a running service the policy and log level of `fresh`, and warns of other changes.
void Reload(Service& service, const Config& fresh);

}  // namespace ethosu::daemon
