#include "daemon/rpc/router.h"

#include <grpcpp/impl/service_type.h>

namespace ethosu::daemon {

// One service, registered from its descriptor as generated code would register it.
class Router::Routes : public grpc::Service {
 public:
  struct Route {
    std::string name;
    std::string path;
    Handler handler;
  };

  explicit Routes(Methods methods) : routes_(methods.service.method_count()) {
    using grpc::internal::RpcMethod;
    for (int i = 0; i < size(); ++i) {
      Route& route = routes_[i];
      route.name = methods.service.method(i)->name();
      route.path = fmt::format("/{}/{}", std::string(methods.service.full_name()), route.name);
      route.handler = std::move(methods.handlers.at(route.name));
      // On the wire, a stream of responses is a two-way stream with one request.
      const auto kind = route.handler.unary ? RpcMethod::NORMAL_RPC : RpcMethod::BIDI_STREAMING;
      AddMethod(new grpc::internal::RpcServiceMethod(route.path.c_str(), kind, nullptr));
      MarkMethodRaw(i);
    }
  }

  int size() const { return static_cast<int>(routes_.size()); }
  const Route& operator[](int index) const { return routes_[index]; }

  void Request(int index, UnaryCall& call, grpc::ServerCompletionQueue* queue, void* tag) {
    RequestAsyncUnary(index, &call.context(), &call.request(), &call.responder(), queue, queue,
                      tag);
  }
  void Request(int index, StreamCall& call, grpc::ServerCompletionQueue* queue, void* tag) {
    RequestAsyncBidiStreaming(index, &call.context(), &call.stream(), queue, queue, tag);
  }

 private:
  std::vector<Route> routes_;
};

Router::Router(Service& service, grpc::ServerBuilder& builder, Identify identify)
    : service_(service), identify_(std::move(identify)), queue_(builder.AddCompletionQueue()) {}

Router::~Router() = default;

void Router::Add(grpc::ServerBuilder& builder, Methods methods) {
  builder.RegisterService(routes_.emplace_back(std::make_unique<Routes>(std::move(methods))).get());
}

void Router::Start() {
  while (started_ < routes_.size()) {
    Routes& routes = *routes_[started_++];
    for (int i = 0; i < routes.size(); ++i) {
      const Handler& handler = routes[i].handler;
      handler.unary ? Await(routes, i, handler.unary) : Await(routes, i, handler.stream);
    }
  }
  if (!pollers_) pollers_.emplace(*queue_, service_.scheduler());
}

// Asks gRPC for the next call of one method.
template <class Kind>
void Router::Await(Routes& routes, int index,
                   const std::function<void(const std::shared_ptr<Kind>&)>& handler) {
  ++calls_;
  const auto call = std::make_shared<Kind>(service_, Ticket(&calls_));
  void* const end = call->EndTag();
  call->context().AsyncNotifyWhenDone(end);
  const auto arrive = [this, &routes, index, &handler, call, end](bool ok) {
    // The server is shutting down, and gRPC tells of no end for a call that never began.
    if (!ok) return Complete(end, false);
    Await(routes, index, handler);
    const Status begun = call->Begin(routes[index].name, identify_(call->context()));
    if (!begun.ok()) return call->Close(begun);
    if constexpr (std::is_same_v<Kind, StreamCall>) Remember(call);
    handler(call);
  };
  routes.Request(index, *call, queue_.get(), Tag(arrive));
}

void Router::Remember(const std::shared_ptr<StreamCall>& call) {
  const std::lock_guard lock(mutex_);
  if (streams_.size() == streams_.capacity()) {
    std::erase_if(streams_, [](const auto& stream) { return stream.expired(); });
  }
  streams_.push_back(call);
}

void Router::CloseStreams(const Status& status) {
  const std::lock_guard lock(mutex_);
  for (const auto& weak : streams_) {
    if (const auto stream = weak.lock()) stream->Close(status);
  }
}

void Router::Stop() {
  // A load ends only at its next check, and its call may not use the queue once that is shut down.
  while (calls_ > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  pollers_.reset();
}

}  // namespace ethosu::daemon
