// Sockets that the daemon listens on itself, since gRPC does not tell who has connected.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "common/unique_fd.h"
#include "daemon/config.h"
#include "daemon/core/accounts.h"

namespace ethosu::daemon {

// The path of a "unix:" address, and nothing for the others.
std::optional<std::string> UnixPath(const std::string& address);

// The "HOST:PORT" of a listener with mutual TLS, and nothing for the others.
std::optional<std::string> TlsEndpoint(const ListenerConfig& config);

// Fails if the address is malformed. Unless its socket was `passed` to the daemon, it also fails if
// a live socket or another file has its path.
Status CheckAddress(const ListenerConfig& config, bool passed);

// Names a socket for as long as it is open, unlike its descriptor.
std::optional<ino_t> InodeOf(int fd);

class Listener {
 public:
  struct Connection {
    UniqueFd socket;
    Credentials credentials;
  };

  // `config` must outlive the result.
  static Result<std::unique_ptr<Listener>> Open(const ListenerConfig& config);
  // The socket for shared memory beside a Unix socket. Null for other addresses, and for a path
  // that leaves no room for the suffix.
  static Result<std::unique_ptr<Listener>> OpenBeside(const ListenerConfig& config);
  // For a socket that already listens.
  static std::unique_ptr<Listener> Adopt(const ListenerConfig& config, UniqueFd socket,
                                         bool for_shared_memory);
  // Removes its socket's file, if it made that.
  ~Listener();

  const ListenerConfig& config() const { return config_; }
  // With the port that the kernel chose, if it was left to.
  const std::string& address() const { return address_; }
  int fd() const { return socket_.get(); }
  bool for_shared_memory() const { return for_shared_memory_; }

  // Does not wait: if nobody does, the result's socket is not valid.
  Result<Connection> Accept() const;

 private:
  explicit Listener(const ListenerConfig& config) : config_(config), address_(config.address) {}
  Status BindPath(const std::string& path);
  Result<std::string> BindTcp(std::string_view endpoint);

  const ListenerConfig& config_;
  std::string address_;
  UniqueFd socket_;
  std::string path_;
  ino_t file_ = 0;
  bool for_shared_memory_ = false;
};

}  // namespace ethosu::daemon
