#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <mutex>

#include "common/unique_fd.h"
#include "daemon/core/accounts.h"
#include "daemon/rpc/tls_connections.h"

namespace ethosu::daemon {

// Who is behind each descriptor that was handed to gRPC. Thread-safe.
//
// gRPC closes descriptors without telling, and newer releases do so even while a call is on its way
// to us. So an entry outlasts its socket, and its number is kept from other callers for a while.
class Connections {
 public:
  // Refuses a connection past the account's quota. It may give `socket` another number.
  Status Add(UniqueFd& socket, std::shared_ptr<const Principal> principal);
  // For the descriptor of a call in progress. Null if it is unknown.
  std::shared_ptr<const Principal> Find(int fd) const;
  // Brings the count of `account` up to date, or of all if it is null.
  void DropClosed(const Account* account);

  TlsConnections& tls() { return tls_; }

 private:
  struct Entry {
    ino_t socket = 0;
    std::shared_ptr<const Principal> principal;
    Ticket ticket;  // Until the socket is seen to be closed.
    TimePoint closed;

    void Close();
  };

  bool MayTake(int fd, const Principal& principal);

  mutable std::mutex mutex_;
  std::map<int, Entry> entries_;
  TlsConnections tls_;
};

}  // namespace ethosu::daemon
