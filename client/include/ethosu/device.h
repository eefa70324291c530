#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "ethosu/capabilities.h"

namespace ethosu {
inline namespace client {

namespace detail {
class Endpoint;
}

struct Usage;  // In ethosu/usage.h.

// How inferences travel. Everything else always goes over gRPC.
enum class Transport {
  kAuto,  // Shared memory where the daemon offers it, and gRPC elsewhere.
  kGrpc,
  kSharedMemory,
};

// "auto", "grpc" or "shm".
std::string_view name_of(Transport transport);

struct DeviceOptions {
  // "unix:PATH" or a socket's path, "tcp:HOST:PORT", or "insecure-loopback:PORT". Empty for
  // $ETHOSU_SERVER, or else the daemon's default socket.
  std::string server;
  Transport transport = Transport::kAuto;
  // With shared memory: how long a wait may spin before it sleeps. 0 also stops the daemon from
  // spinning for this program.
  std::chrono::microseconds spin{250};
  // For tcp: the PEM files of this program's certificate, its key, and the authority behind the
  // daemon's certificate. Empty for $ETHOSU_CERTIFICATE, $ETHOSU_KEY and $ETHOSU_CA.
  std::string certificate;
  std::string key;
  std::string ca;
};

// A session with the daemon. Copies share it. When the last object that uses it is gone, or the
// program dies, the daemon frees all that was made in it.
//
// When the daemon stops, what runs fails with kUnavailable, as does every call until it is back.
// Then each network and buffer is made again on its next use, and kDataLoss tells of what is lost.
class Device {
 public:
  explicit Device(const DeviceOptions& options = {});

  // These ask the daemon anew. `probe_backends` starts those that nothing has asked for yet, to see
  // whether they are available, which can take seconds.
  Capabilities capabilities(bool probe_backends = false) const;
  Usage usage() const;

  const std::string& server() const;
  // The one in use: never kAuto.
  Transport transport() const;

 private:
  friend class Buffer;
  friend class Network;

  std::shared_ptr<detail::Endpoint> endpoint_;
};

}  // namespace client
}  // namespace ethosu
