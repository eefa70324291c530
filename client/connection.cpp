#include "client/connection.h"

#include <grpcpp/client_context.h>
#include <grpcpp/completion_queue.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include <cerrno>
#include <mutex>
#include <tuple>

#include "client/failure.h"
#include "client/grpc_messages.h"
#include "client/shm_pipe.h"
#include "client/unix_socket.h"
#include "common/file.h"
#include "common/text.h"
#include "ethosu/v1/admin.grpc.pb.h"
#include "ethosu/v1/ethosu.grpc.pb.h"

namespace ethosu {
inline namespace client {
namespace detail {
namespace {

using namespace std::chrono_literals;
using Stub = v1::Ethosu::Stub;
using AdminStub = v1::Admin::Stub;

// For calls that do no real work, so that a frozen daemon cannot hang a constructor or destructor.
constexpr auto kPatience = 20s;

std::shared_ptr<grpc::ChannelCredentials> MutualTls(const DeviceOptions& options) {
  const auto read = [&](const std::string& path, std::string_view variable) {
    if (path.empty()) Throw(InvalidArgument("{} needs a PEM file in {}", options.server, variable));
    const SharedBytes file = Check(ReadFile(path, size_t{1} << 20));
    return std::string(file.As<char>().begin(), file.As<char>().end());
  };
  return grpc::SslCredentials({read(options.ca, "ETHOSU_CA"), read(options.key, "ETHOSU_KEY"),
                               read(options.certificate, "ETHOSU_CERTIFICATE")});
}

std::shared_ptr<grpc::Channel> MakeChannel(const DeviceOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Or it would inherit the back-off of a channel to the daemon's last run.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  const std::string place = options.server.substr(options.server.find(':') + 1);
  if (options.server.starts_with("tcp:")) {
    // A machine that loses power closes nothing. Servers take a ping every five minutes at most.
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 330'000);
    return grpc::CreateCustomChannel(place, MutualTls(options), arguments);
  }
  if (options.server.starts_with("insecure-loopback:")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel("ipv4:127.0.0.1:" + place, grpc::InsecureChannelCredentials(),
                                     arguments);
  }
  // gRPC's own connecting would hide whether the socket is absent or closed to this user.
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  return grpc::CreateCustomInsecureChannelFromFd(
      "ethosud", Check(ConnectToDaemon(options.server)).Release(), arguments);
}

Status FromGrpc(const grpc::Status& status, const std::string& server) {
  if (status.ok()) return {};
  Status failure(static_cast<Code>(status.error_code()), status.error_message());
  if (failure.code() != Code::kUnavailable) return failure;
  return failure.In(fmt::format("the daemon at {} is unavailable", server));
}

gpr_timespec ToGrpc(Deadline deadline) {
  if (deadline == kNever) return gpr_inf_future(GPR_CLOCK_MONOTONIC);
  const std::chrono::nanoseconds left = deadline - Deadline::clock::now();
  if (left <= 0s) return gpr_inf_past(GPR_CLOCK_MONOTONIC);
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_nanos(left.count(), GPR_TIMESPAN));
}

void Drain(grpc::CompletionQueue& queue) {
  queue.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) continue;
}

// The OpenSession call, whose end is the session's.
class Lease {
 public:
  ~Lease() {
    context_.TryCancel();
    Drain(queue_);
  }

  Result<std::string> Open(Stub& stub, const std::string& server) {
    v1::OpenSessionRequest request;
    request.set_client_name(Printable(program_invocation_short_name));
    call_ = stub.AsyncOpenSession(&context_, request, &queue_, this);
    if (Await()) {
      call_->Read(&event_, this);
      held_ = Await();
    }
    if (held_) {
      std::string session = event_.session();
      call_->Read(&event_, this);
      return session;
    }
    grpc::Status outcome;
    call_->Finish(&outcome, this);
    Await();
    ETHOSU_TRY(FromGrpc(outcome, server));
    return Unavailable("the daemon at {} opened no session", server);
  }

  bool Held() {
    const std::lock_guard lock(mutex_);
    void* tag = nullptr;
    bool ok = false;
    while (held_ && queue_.AsyncNext(&tag, &ok, gpr_inf_past(GPR_CLOCK_MONOTONIC)) ==
                        grpc::CompletionQueue::GOT_EVENT) {
      held_ = ok;
      if (held_) call_->Read(&event_, this);
    }
    return held_;
  }

 private:
  bool Await() {
    void* tag = nullptr;
    bool ok = false;
    return queue_.Next(&tag, &ok) && ok;
  }

  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReader<v1::SessionEvent>> call_;
  v1::SessionEvent event_;
  std::mutex mutex_;
  bool held_ = false;
};

// One StreamInference call. An open stream costs a third less for each message than a new call.
class GrpcPipe final : public Pipe {
 public:
  GrpcPipe(Stub& stub, Lease& lease, const std::string& server, std::string network)
      : lease_(lease), server_(server), network_(std::move(network)) {
    // Corked metadata leaves with the first request, and StartCall then posts no event.
    context_.set_initial_metadata_corked(true);
    call_ = stub.PrepareAsyncStreamInference(&context_, &queue_);
    call_->StartCall(nullptr);
  }

  ~GrpcPipe() override {
    Close();
    Drain(queue_);
  }

  Transport transport() const override { return Transport::kGrpc; }

  Progress Send(const Request& request, bool make_sure) override {
    if (make_sure && !lease_.Held()) return Progress::kLost;
    const std::lock_guard lock(mutex_);
    if (finishing_) return Progress::kLost;
    call_->Write(ToMessage(request, network_), &sending_);
    if (!std::exchange(sending_, true)) call_->Read(&incoming_, &incoming_);
    return Progress::kPending;
  }

  Result<Event> Poll(Deadline deadline, Response& response) override {
    void* tag = nullptr;
    bool ok = false;
    while (queue_.AsyncNext(&tag, &ok, ToGrpc(deadline)) == grpc::CompletionQueue::GOT_EVENT) {
      if (tag == &outcome_) return Failure();
      // A send fails only when the call has ended, which the read reports after the last response.
      if (tag == &sending_ && ok) return Event::kSent;
      if (tag != &incoming_) continue;
      if (ok) {
        response = TakeResponse(incoming_);
        call_->Read(&incoming_, &incoming_);
        return Event::kReceived;
      }
      Finish();
    }
    return Event::kNone;
  }

  void Close() override { context_.TryCancel(); }

 private:
  void Finish() {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
    call_->Finish(&outcome_, &outcome_);
  }

  Status Failure() const {
    return FromGrpc(outcome_.ok() ? grpc::Status(grpc::UNAVAILABLE, "it hung up") : outcome_,
                    server_);
  }

  Lease& lease_;
  const std::string& server_;
  const std::string network_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::RunInferenceRequest, v1::RunInferenceResponse>>
      call_;
  std::mutex mutex_;
  bool finishing_ = false;
  // The addresses of these three are the tags of their events.
  bool sending_ = false;  // From the first request on.
  v1::RunInferenceResponse incoming_;
  grpc::Status outcome_;
};

}  // namespace

struct Connection::Grpc {
  template <class Service, class In, class Out>
  using Method = grpc::Status (Service::*)(grpc::ClientContext*, const In&, Out*);

  Grpc(const std::string& server, const std::shared_ptr<grpc::Channel>& channel)
      : server(server), stubs(channel, channel) {}

  // `late` is the failure once `patience` has run out, if that is no fault of the daemon's.
  template <class Service, class In, class Out>
  Result<Out> Call(Method<Service, In, Out> method, const In& request,
                   std::chrono::seconds patience = {}, const Status& late = {}) {
    grpc::ClientContext context;
    if (patience > 0s) context.set_deadline(ToGrpc(Deadline::clock::now() + patience));
    Out response;
    const grpc::Status status = (std::get<Service>(stubs).*method)(&context, request, &response);
    if (patience > 0s && status.error_code() == grpc::DEADLINE_EXCEEDED) {
      ETHOSU_TRY(late);
      return Unavailable("the daemon at {} did not answer in {} s", server, patience.count());
    }
    ETHOSU_TRY(FromGrpc(status, server));
    return response;
  }

  const std::string& server;
  std::tuple<Stub, AdminStub> stubs;
  Stub& stub = std::get<Stub>(stubs);
  Lease lease;
};

Connection::Connection(DeviceOptions options)
    : options_(std::move(options)), grpc_(std::make_unique<Grpc>(server(), MakeChannel(options_))) {
  // The lease can have no deadline, so first see with one that a daemon answers at all.
  limits_ = Check(Call(v1::GetCapabilitiesRequest())).limits();
  session_ = Check(grpc_->lease.Open(grpc_->stub, server()));
  if (options_.transport == Transport::kGrpc) return;
  const Status offered = ProbeSharedMemory(server(), session_);
  if (options_.transport == Transport::kSharedMemory) Check(offered);
  shared_ = offered.ok();
}

Connection::~Connection() = default;

bool Connection::Alive() { return grpc_->lease.Held(); }

Result<v1::GetCapabilitiesResponse> Connection::Call(const v1::GetCapabilitiesRequest& request) {
  return grpc_->Call(&Stub::GetCapabilities, request, request.probe_backends() ? 0s : kPatience);
}

Result<v1::GetUsageResponse> Connection::Call(const v1::GetUsageRequest& request) {
  return grpc_->Call(&Stub::GetUsage, request, kPatience);
}

Result<v1::Network> Connection::Call(const v1::LoadNetworkRequest& request) {
  return grpc_->Call(&Stub::LoadNetwork, request);
}

Result<v1::UnloadNetworkResponse> Connection::Call(const v1::UnloadNetworkRequest& request) {
  return grpc_->Call(&Stub::UnloadNetwork, request, kPatience);
}

Result<v1::ResetNetworkResponse> Connection::Call(const v1::ResetNetworkRequest& request) {
  return grpc_->Call(&Stub::ResetNetwork, request);
}

Result<v1::Buffer> Connection::Call(const v1::CreateBufferRequest& request) {
  return grpc_->Call(&Stub::CreateBuffer, request);
}

Result<v1::WriteBufferResponse> Connection::Call(const v1::WriteBufferRequest& request) {
  return grpc_->Call(&Stub::WriteBuffer, request);
}

Result<v1::ReadBufferResponse> Connection::Call(const v1::ReadBufferRequest& request) {
  return grpc_->Call(&Stub::ReadBuffer, request);
}

Result<v1::ReleaseBufferResponse> Connection::Call(const v1::ReleaseBufferRequest& request) {
  return grpc_->Call(&Stub::ReleaseBuffer, request, kPatience);
}

Result<v1::SetLogLevelResponse> Connection::Call(const v1::SetLogLevelRequest& request) {
  return grpc_->Call(&AdminStub::SetLogLevel, request, kPatience);
}

Result<v1::GetMetricsResponse> Connection::Call(const v1::GetMetricsRequest& request) {
  return grpc_->Call(&AdminStub::GetMetrics, request, kPatience);
}

Result<v1::CaptureInferenceResponse> Connection::Call(const v1::CaptureInferenceRequest& request,
                                                      std::chrono::seconds timeout) {
  return grpc_->Call(&AdminStub::CaptureInference, request, timeout,
                     DeadlineExceeded("no matching inference came in {} s", timeout.count()));
}

std::unique_ptr<Pipe> Connection::OpenPipe(const std::string& network) {
  if (shared_) {
    Result<std::unique_ptr<Pipe>> pipe = OpenSharedPipe(server(), network, options_.spin);
    // gRPC still serves a user whose quotas have no room for another pipe.
    if (pipe.ok() || options_.transport == Transport::kSharedMemory) return Check(std::move(pipe));
  }
  return std::make_unique<GrpcPipe>(grpc_->stub, grpc_->lease, server(), network);
}

}  // namespace detail
}  // namespace client
}  // namespace ethosu
