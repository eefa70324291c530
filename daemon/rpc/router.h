#pragma once

#include <grpcpp/server_builder.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "daemon/rpc/methods.h"

namespace ethosu::daemon {

// Takes calls from gRPC, finds out who makes them, and passes them to their handlers.
class Router {
 public:
  using Identify =
      std::function<Result<std::shared_ptr<const Principal>>(const grpc::ServerContext&)>;

  Router(Service& service, grpc::ServerBuilder& builder, Identify identify);
  ~Router();

  grpc::CompletionQueue& queue() { return *queue_; }

  // Before each server is built.
  void Add(grpc::ServerBuilder& builder, Methods methods);
  // After it is built.
  void Start();
  // Ends the calls that would otherwise last for ever.
  void CloseStreams(const Status& status);
  // After every server's Shutdown. Waits until every call is gone.
  void Stop();

 private:
  class Routes;

  template <class Kind>
  void Await(Routes& routes, int index,
             const std::function<void(const std::shared_ptr<Kind>&)>& handler);
  void Remember(const std::shared_ptr<StreamCall>& call);

  Service& service_;
  const Identify identify_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::vector<std::unique_ptr<Routes>> routes_;
  size_t started_ = 0;  // Of those.
  std::atomic<int> calls_ = 0;
  std::mutex mutex_;
  std::vector<std::weak_ptr<StreamCall>> streams_;
  std::optional<Pollers> pollers_;
};

}  // namespace ethosu::daemon
