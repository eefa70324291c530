#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "ethosu/device.h"

namespace ethosu {
inline namespace client {
namespace detail {

class Connection;

// The daemon at one address, through its restarts. Thread-safe.
class Endpoint {
 public:
  explicit Endpoint(const DeviceOptions& options);

  const std::string& server() const { return options_.server; }
  // Of the latest connection.
  Transport transport() const { return transport_; }

  // The present connection, or a new one if its session has ended. Throws if no daemon answers.
  std::shared_ptr<Connection> Connect();

 private:
  const DeviceOptions options_;
  std::atomic<Transport> transport_;
  std::mutex mutex_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace detail
}  // namespace client
}  // namespace ethosu
