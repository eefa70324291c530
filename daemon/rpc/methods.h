// What each method of each gRPC service does with a call.
#pragma once

#include <google/protobuf/descriptor.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "daemon/rpc/call.h"
#include "daemon/rpc/connections.h"

namespace ethosu::daemon {

// A method has the one that its kind needs.
struct Handler {
  std::function<void(const std::shared_ptr<UnaryCall>&)> unary;
  std::function<void(const std::shared_ptr<StreamCall>&)> stream;
};

struct Methods {
  const google::protobuf::ServiceDescriptor& service;
  std::map<std::string, Handler> handlers;  // By the methods' names.
};

// ethosu.v1.Ethosu.
Methods EthosuMethods(grpc::CompletionQueue& queue, Connections& connections);

// ethosu.v1.Admin.
Methods AdminMethods();
// inference.GRPCInferenceService, which is in daemon/open_inference/.
Methods OpenInferenceMethods();

// grpc.health.v1.Health. gRPC's own would bring the callback API's threads with it. Thread-safe.
class Health {
 public:
  explicit Health(const Service& service) : service_(service) {}

  Methods methods();
  // Tells those who watch, if the service's readiness has changed.
  void Publish();

 private:
  void Watch(const std::shared_ptr<StreamCall>& call);

  const Service& service_;
  std::mutex mutex_;
  std::map<std::shared_ptr<StreamCall>, bool> watchers_;  // With what each was last told.
};

}  // namespace ethosu::daemon
