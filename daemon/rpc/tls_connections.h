#pragma once

#include <sys/types.h>

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "daemon/core/accounts.h"

namespace ethosu::daemon {

// Counts the connections of a tcp: listener. Thread-safe.
//
// Only a call shows whose a connection is. Until then it is a stranger's, and a few of those are
// kept. The oldest makes way for a new one, so those who never finish a handshake lock nobody out.
class TlsConnections {
 public:
  static constexpr size_t kMostStrangers = 256;

  // For a socket that is about to go to gRPC.
  Status Add(int fd);
  // For each call, with gRPC's name for its peer. Refuses a connection past the account's quota,
  // and otherwise gives the object that stood for `caller` in its first call.
  Result<std::shared_ptr<const Principal>> Attribute(std::string_view peer,
                                                     std::shared_ptr<const Principal> caller);
  // Brings the accounts' counts up to date.
  void DropClosed();

 private:
  struct Socket {
    int fd = -1;
    ino_t inode = 0;

    bool IsOpen() const;
    void HangUp() const;
  };
  struct Known {
    Socket socket;
    Ticket ticket;
    std::shared_ptr<const Principal> principal;
  };
  struct Stranger {
    std::string address;
    Socket socket;
  };

  void Sweep();

  std::mutex mutex_;
  std::map<std::string, Known> known_;  // By the peer's address.
  std::deque<Stranger> strangers_;      // The oldest first.
};

}  // namespace ethosu::daemon
