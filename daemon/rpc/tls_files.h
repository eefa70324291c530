#pragma once

#include <string>

#include "daemon/config.h"

namespace ethosu::daemon {

// The PEM text of a tcp: listener's files.
struct TlsFiles {
  // Also tries them, since gRPC would only find a fault at each connection, and not tell us.
  static Result<TlsFiles> Read(const ListenerConfig& listener);

  std::string certificate;
  std::string key;
  std::string client_ca;
};

}  // namespace ethosu::daemon
