#include "daemon/open_inference/exchange.h"
#include "daemon/open_inference/model_calls.h"
#include "daemon/rpc/handlers.h"

namespace ethosu::daemon {
namespace {

using open_inference::Exchange;

class UnaryExchange final : public Polled<Exchange> {
 public:
  static void Serve(const UnaryPointer& call) {
    const auto run = [call](inference::ModelInferRequest& request, bool on_queue) {
      const auto exchange = std::make_shared<UnaryExchange>(call);
      const auto stream = exchange->Open(call->deadline());
      call->AtEnd([stream] { stream->Abort(); });
      exchange->Accept(request, on_queue);
    };
    WithRequest<inference::ModelInferRequest>(call, call->request(), {}, run);
  }

  explicit UnaryExchange(UnaryPointer call) : Polled(call->caller()), call_(std::move(call)) {}

 private:
  void ReadNext() override {}
  void Send(Answer answer) override {
    if (!answer.status.ok()) return call_->Close(answer.status);
    call_->Respond(answer.response, std::move(answer.memory));
  }

  const UnaryPointer call_;
};

class StreamExchange final : public Polled<Exchange> {
 public:
  static void Serve(const StreamPointer& call) {
    const auto exchange = std::make_shared<StreamExchange>(call);
    // The call's own deadline ends the call, but is no deadline of each inference.
    const auto stream = exchange->Open(kNever);
    exchange->ReadNext();
    call->AtEnd([stream] { stream->Abort(); });
  }

  explicit StreamExchange(StreamPointer call) : Polled(call->caller()), call_(std::move(call)) {}

 private:
  void ReadNext() override {
    call_->Read([this, stream = stream()](grpc::ByteBuffer* bytes) {
      if (!bytes) return stream->Close();
      WithRequest<inference::ModelInferRequest>(
          call_, *bytes, {},
          [this, stream](auto& request, bool on_queue) { Accept(request, on_queue); });
    });
  }

  void Send(Answer answer) override {
    if (!answer.status.ok() && EndsAtFailure()) return call_->Close(answer.status);
    inference::ModelStreamInferResponse message;
    if (!answer.status.ok()) message.set_error_message(MessageOf(answer.status));
    (*answer.response.mutable_parameters())["triton_final_response"].set_bool_param(true);
    message.mutable_infer_response()->Swap(&answer.response);
    call_->Write(message, std::move(answer.memory));
  }

  void Drained() override { call_->Close({}); }

  bool EndsAtFailure() const {
    const auto& headers = call_->context().client_metadata();
    const auto found = headers.find("triton_grpc_error");
    return found != headers.end() && found->second == "true";
  }

  const StreamPointer call_;
};

}  // namespace

Methods OpenInferenceMethods() {
  using namespace open_inference;
  return {*inference::Nothing::descriptor()->file()->service(0),
          {{"ServerLive", Plain(ServerLive)},
           {"ServerReady", Plain(ServerReady)},
           {"ServerMetadata", Plain(ServerMetadata)},
           {"ModelReady", Plain(ModelReady, Chore::kLoad)},
           {"ModelMetadata", Plain(ModelMetadata, Chore::kLoad)},
           {"ModelConfig", Plain(ModelConfig, Chore::kLoad)},
           {"ModelStatistics", Plain(ModelStatistics, Chore::kTransfer)},
           {"ModelInfer", {.unary = UnaryExchange::Serve}},
           {"ModelStreamInfer", {.stream = StreamExchange::Serve}},
           {"RepositoryIndex", Plain(RepositoryIndex, Chore::kLoad)},
           {"RepositoryModelLoad", Plain(RepositoryModelLoad, Chore::kLoad)},
           {"RepositoryModelUnload", Plain(RepositoryModelUnload, Chore::kLoad)}}};
}

}  // namespace ethosu::daemon
