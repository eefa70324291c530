#include "daemon/rpc/methods.h"

#include <grpcpp/alarm.h>

#include "common/interruption.h"
#include "daemon/api/inference_stream.h"
#include "daemon/rpc/handlers.h"

namespace ethosu::daemon {
namespace {

// For calls that report how many connections there are.
Handler Counting(Connections& connections, const Handler& handler) {
  return {.unary = [&connections, handler](const UnaryPointer& call) {
    const Principal& principal = *call->caller().principal;
    Perform(call, Chore::kTransfer, 0, [&, call] {
      connections.DropClosed(principal.administrator ? nullptr : &principal.account);
      handler.unary(call);
    });
  }};
}

void Capabilities(const UnaryPointer& call) {
  WithRequest<v1::GetCapabilitiesRequest>(call, call->request(), {}, [call](auto& request, bool) {
    Perform(call, request.probe_backends() ? std::optional(Chore::kLoad) : std::nullopt, 0,
            [call, request]() mutable { Answer(call, GetCapabilities, request); });
  });
}

void OpenSession(const StreamPointer& call) {
  const auto open = [call](v1::OpenSessionRequest& request, bool) {
    const Caller& caller = call->caller();
    const Result<std::string> session =
        caller.service.OpenSession(*caller.principal, request.client_name());
    if (!session.ok()) return call->Close(session.status());
    Log(LogLevel::kDebug, "{} opened a session for \"{}\"", caller.principal->account.name(),
        request.client_name());
    call->AtEnd(
        [caller, handle = *session] { caller.service.CloseSession(*caller.principal, handle); });
    v1::SessionEvent event;
    event.set_session(*session);
    call->Write(event);
  };
  call->Read([call, open](grpc::ByteBuffer* bytes) {
    if (!bytes) return call->Close(InvalidArgument("no request came"));
    WithRequest<v1::OpenSessionRequest>(call, *bytes, {}, open);
  });
}

void ResetNetwork(const UnaryPointer& call) {
  const auto done = [call](const Status& status) {
    status.ok() ? call->Respond(v1::ResetNetworkResponse()) : call->Close(status);
  };
  WithRequest<v1::ResetNetworkRequest>(call, call->request(), {}, [=](auto& request, bool) {
    const Caller& caller = call->caller();
    const Status status = caller.service.ResetNetwork(*caller.principal, request.network(), done);
    if (!status.ok()) done(status);
  });
}

void Read(const UnaryPointer& call) {
  WithRequest<v1::ReadBufferRequest>(call, call->request(), {}, [call](auto& request, bool) {
    const bool small = request.size() > 0 && request.size() <= kLargeBytes;
    Perform(call, small ? std::nullopt : std::optional(Chore::kTransfer), request.ByteSizeLong(),
            [call, request]() mutable {
              v1::ReadBufferResponse response;
              Result<Reservation> charge = ReadBuffer(call->caller(), request, response);
              if (!charge.ok()) return call->Close(charge.status());
              std::vector<Reservation> memory;
              memory.push_back(std::move(*charge));
              call->Respond(response, std::move(memory));
            });
  });
}

void SubmitInference(const UnaryPointer& call) {
  const auto refuse = [call](const Status& status) { call->Close(status); };
  WithRequest<v1::RunInferenceRequest>(call, call->request(), {}, [=](auto& request, bool) {
    const auto submit = [call, id = request.id()](const Held<Network>& network,
                                                  InferenceRequest&& taken, bool) {
      const Caller& caller = call->caller();
      const auto handle = caller.service.Submit(*caller.principal, network, std::move(taken), id);
      if (!handle.ok()) return call->Close(handle.status());
      v1::SubmitInferenceResponse response;
      response.set_inference(*handle);
      call->Respond(response);
    };
    ResolveInference(call->caller(), request, kNever, submit, refuse);
  });
}

// The inference's end, the timeout and the call's end all ring one alarm.
void WaitInference(grpc::CompletionQueue& queue, const UnaryPointer& call,
                   const v1::WaitInferenceRequest& request) {
  const Caller& caller = call->caller();
  const auto submission =
      caller.service.objects().Find<Submission>(caller.principal->owner, request.inference());
  if (!submission.ok()) return call->Close(submission.status());
  const auto alarm = std::make_shared<grpc::Alarm>();
  const auto ring = std::make_shared<Submission::Watcher>([alarm] { alarm->Cancel(); });
  const TimePoint end = request.has_timeout_us() ? After(request.timeout_us()) : kNever;
  const gpr_timespec timeout =
      end == kNever
          ? gpr_inf_future(GPR_CLOCK_MONOTONIC)
          : gpr_time_from_micros(static_cast<int64_t>(request.timeout_us()), GPR_TIMESPAN);
  alarm->Set(&queue, gpr_convert_clock_type(timeout, GPR_CLOCK_MONOTONIC),
             Tag([call, ring, handle = request.inference()](bool) {
               if (call->ended()) return call->Close(Cancelled("the caller has gone"));
               Result<InferenceReply> reply = CollectInference(call->caller(), handle);
               if (!reply.ok()) return call->Close(reply.status());
               call->Respond(reply->response, std::move(reply->memory));
             }));
  submission->object->Watch(ring);
  call->AtEnd(*ring);
}

class UnaryPeer final : public Polled<InferenceStream::Peer> {
 public:
  explicit UnaryPeer(UnaryPointer call) : call_(std::move(call)) {}

  void ReadyForNext() override {}
  void Drained() override {}
  void Reply(InferenceReply reply) override {
    const v1::RunInferenceResponse& response = reply.response;
    if (!response.has_error()) return call_->Respond(response, std::move(reply.memory));
    call_->Close({static_cast<Code>(response.error().code()), response.error().message()});
  }

 private:
  UnaryPointer call_;
};

void RunInference(const UnaryPointer& call) {
  const auto run = [call](v1::RunInferenceRequest& request, bool on_queue) {
    if (request.cancel()) return call->Close(CancelOffStream());
    const auto stream = std::make_shared<InferenceStream>(call->caller(), call->deadline(),
                                                          std::make_shared<UnaryPeer>(call));
    call->AtEnd([stream] { stream->Abort(); });
    stream->Accept(request, on_queue);
  };
  WithRequest<v1::RunInferenceRequest>(call, call->request(), {}, run);
}

class StreamPeer final : public Polled<InferenceStream::Peer> {
 public:
  static void Serve(const StreamPointer& call) {
    const auto peer = std::make_shared<StreamPeer>(call);
    // The call's own deadline ends the call, but is no deadline of each inference.
    const auto stream = std::make_shared<InferenceStream>(call->caller(), kNever, peer);
    peer->stream_ = stream;
    peer->ReadyForNext();
    call->AtEnd([stream] { stream->Abort(); });
  }

  explicit StreamPeer(StreamPointer call) : call_(std::move(call)) {}

  void ReadyForNext() override {
    call_->Read([this, stream = stream_.lock()](grpc::ByteBuffer* bytes) {
      if (!bytes) return stream->Close();
      WithRequest<v1::RunInferenceRequest>(
          call_, *bytes, {}, [stream](auto& request, bool on_queue) {
            Log(LogLevel::kTrace, "rpc StreamInference request {}", request.id());
            stream->Accept(request, on_queue);
          });
    });
  }
  void Reply(InferenceReply reply) override {
    call_->Write(reply.response, std::move(reply.memory));
  }
  void Drained() override { call_->Close({}); }

 private:
  StreamPointer call_;
  std::weak_ptr<InferenceStream> stream_;
};

}  // namespace

void Perform(const std::shared_ptr<Call>& call, std::optional<Chore> chore, size_t bytes,
             std::function<void()> work) {
  if (!chore) return work();
  const Caller& caller = call->caller();
  const Status deferred = caller.service.Defer(
      *chore, caller.principal->account, bytes, [call, work = std::move(work)] {
        const InterruptionScope while_awaited(call->ended(), Cancelled("the caller has gone"));
        const Status wanted = CheckInterruption();
        wanted.ok() ? work() : call->Close(wanted);
      });
  if (!deferred.ok()) call->Close(deferred);
}

Methods EthosuMethods(grpc::CompletionQueue& queue, Connections& connections) {
  const auto wait = [&queue](const UnaryPointer& call) {
    WithRequest<v1::WaitInferenceRequest>(
        call, call->request(), {},
        [&queue, call](auto& request, bool) { WaitInference(queue, call, request); });
  };
  return {*v1::Network::descriptor()->file()->service(0),
          {{"GetCapabilities", Counting(connections, {.unary = Capabilities})},
           {"GetUsage", Counting(connections, Plain(GetUsage))},
           {"OpenSession", {.stream = OpenSession}},
           {"LoadNetwork", Plain(LoadNetwork, Chore::kLoad)},
           {"UnloadNetwork", Plain(UnloadNetwork, Chore::kLoad)},
           {"ResetNetwork", {.unary = ResetNetwork}},
           {"ListNetworks", Plain(ListNetworks, Chore::kTransfer)},
           {"CreateBuffer", Plain(CreateBuffer, Chore::kTransfer)},
           {"WriteBuffer", Plain(WriteBuffer)},
           {"ReadBuffer", {.unary = Read}},
           {"ReleaseBuffer", Plain(ReleaseBuffer, Chore::kTransfer)},
           {"ListBuffers", Plain(ListBuffers, Chore::kTransfer)},
           {"RunInference", {.unary = RunInference}},
           {"StreamInference", {.stream = StreamPeer::Serve}},
           {"SubmitInference", {.unary = SubmitInference}},
           {"WaitInference", {.unary = wait}},
           {"CancelInference", Plain(CancelInference)}}};
}

}  // namespace ethosu::daemon
