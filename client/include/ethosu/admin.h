#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ethosu/device.h"
#include "ethosu/error.h"

namespace ethosu {
inline namespace client {

// Which inference to capture. An empty member matches all.
struct CaptureOptions {
  // A network's label, a served model's name, or at least 8 digits of a model's hash.
  std::string network;
  // As Device::usage() names users, such as "uid 1000".
  std::string user;
  // How long to wait for one. 0 for ever.
  std::chrono::seconds timeout{60};
};

// One inference of some client, with all that it takes to run it again.
struct CapturedInference {
  std::string user;
  std::string label;
  std::string model;  // The file's bytes.
  std::string model_hash;
  std::string signature;
  std::vector<std::vector<int>> input_shapes;  // Empty for those in the file.
  std::vector<std::string> backends;           // Those that ran it.
  // Each tensor's bytes, in the network's order. There are no outputs unless it succeeded and its
  // client asked for them all.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::optional<Error> error;
  // Earlier inferences had left state in the network, which is not captured.
  bool depends_on_state = false;
};

// Calls for whoever looks after the daemon. All but metrics() throw kPermissionDenied unless the
// program runs as root or as the daemon's own user.
class Admin {
 public:
  explicit Admin(const DeviceOptions& options = {});

  // "trace", "debug", "info", "warning" or "error".
  std::string log_level() const;
  // Returns what it was.
  std::string set_log_level(const std::string& level) const;
  // Waits for the next matching inference. Throws kDeadlineExceeded if none comes.
  CapturedInference capture(const CaptureOptions& options = {}) const;
  // In Prometheus's text format. An administrator sees every user, and others see themselves.
  std::string metrics() const;

 private:
  std::shared_ptr<detail::Endpoint> endpoint_;
};

}  // namespace client
}  // namespace ethosu
