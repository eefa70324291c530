#pragma once

#include <chrono>
#include <string>

#include "daemon/api/calls.h"

namespace ethosu::daemon {

// Answers a wish for a pipe on `socket`, and runs the network with this handle for it until the
// client goes, breaks the protocol, or the socket is shut down. `spin` bounds each wait without
// sleeping.
Status ServePipe(const Caller& caller, const std::string& network, int socket,
                 std::chrono::microseconds spin);

}  // namespace ethosu::daemon
