#pragma once

#include <sys/socket.h>

#include <map>
#include <string>
#include <vector>

#include "common/unique_fd.h"
#include "daemon/config.h"

namespace ethosu::daemon {

// Sockets that a service manager listens on, and keeps open while the daemon restarts.
class PassedSockets {
 public:
  // Finds each socket's listener. A Unix socket that has none gets one added, if it is the default
  // socket or no listener is named at all. Any other is refused: meant for a container, it would
  // make that container's root an administrator.
  static Result<PassedSockets> Match(std::vector<UniqueFd> sockets,
                                     std::vector<ListenerConfig>& listeners);

  bool Has(const ListenerConfig& listener) const { return pairs_.contains(listener.address); }

  struct Pair {
    UniqueFd main;
    UniqueFd shared_memory;  // Not valid if none was passed.
  };
  // For a listener that it has.
  Pair Take(const ListenerConfig& listener);

 private:
  Status AddUnix(UniqueFd socket, std::string path, bool any,
                 std::vector<ListenerConfig>& listeners);
  Status AddTcp(UniqueFd socket, const sockaddr_storage& address,
                const std::vector<ListenerConfig>& listeners);

  std::map<std::string, Pair> pairs_;  // By the addresses of listeners.
};

}  // namespace ethosu::daemon
