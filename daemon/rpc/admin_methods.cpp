#include <algorithm>

#include "daemon/metrics/metrics.h"
#include "daemon/rpc/handlers.h"
#include "ethosu/v1/admin.pb.h"

namespace ethosu::daemon {
namespace {

Status ChangeLogLevel(const Caller& caller, v1::SetLogLevelRequest& request,
                      v1::SetLogLevelResponse& response) {
  ETHOSU_TRY(RequireAdministrator(*caller.principal, "see or change the log level"));
  response.set_previous(std::string(kLogLevelNames[static_cast<size_t>(CurrentLogLevel())]));
  if (request.level().empty()) return {};
  const auto name = std::ranges::find(kLogLevelNames, request.level());
  if (name == kLogLevelNames.end()) {
    return InvalidArgument(
        "there is no log level \"{}\"; there are trace, debug, info, warning and error",
        request.level());
  }
  const auto level = static_cast<LogLevel>(name - kLogLevelNames.begin());
  // The log must show why it falls silent, or why it no longer is.
  SetLogLevel(std::min(level, LogLevel::kInfo));
  Log(LogLevel::kInfo, "{} set the log level to {}", caller.principal->account.name(), *name);
  SetLogLevel(level);
  return {};
}

Status GetMetrics(const Caller& caller, v1::GetMetricsRequest&, v1::GetMetricsResponse& response) {
  const Principal& principal = *caller.principal;
  ETHOSU_ASSIGN(
      *response.mutable_text(),
      MetricsText(caller.service, principal.administrator ? nullptr : &principal.account));
  return {};
}

void Describe(Capture& capture, v1::CaptureInferenceResponse& response) {
  const NetworkInfo& network = *capture.network;
  response.set_user(capture.user);
  response.set_label(network.label);
  response.set_model(capture.file->data(), capture.file->size());
  response.set_model_hash(network.model_hash);
  response.set_signature(capture.options->signature);
  for (const Shape& shape : capture.options->input_shapes) {
    response.add_input_shapes()->mutable_dimensions()->Add(shape.begin(), shape.end());
  }
  for (const NetworkInfo::Share& share : network.backends) response.add_backends(share.backend);
  for (auto& [index, bytes] : capture.inputs) response.add_inputs(std::move(bytes));
  if (capture.outputs.size() == network.outputs.size()) {
    for (auto& [index, bytes] : capture.outputs) response.add_outputs(std::move(bytes));
  }
  if (!capture.outcome.ok()) {
    response.mutable_error()->set_code(static_cast<int>(capture.outcome.code()));
    response.mutable_error()->set_message(MessageOf(capture.outcome));
  }
  response.set_depends_on_state(capture.depends_on_state);
}

Status Hand(const UnaryPointer& call, Capture& capture) {
  ETHOSU_TRY(capture.failure);
  ETHOSU_ASSIGN(capture.memory.emplace_back(),
                capture.budget->Reserve(capture.file->size(), "the captured model"));
  v1::CaptureInferenceResponse response;
  Describe(capture, response);
  if (response.ByteSizeLong() > kMaxReplyBytes) {
    return ResourceExhausted("the inference has {} bytes, which do not fit one reply",
                             response.ByteSizeLong());
  }
  Log(LogLevel::kWarning, "{} captured an inference of {} on {} {:.12}",
      call->caller().principal->account.name(), capture.user, capture.network->label,
      capture.network->model_hash);
  call->Respond(response, std::move(capture.memory));
  return {};
}

void AwaitCapture(const UnaryPointer& call, const v1::CaptureInferenceRequest& request) {
  auto wanted = std::make_unique<Capture>();
  wanted->network_filter = request.network();
  wanted->user_filter = request.user();
  wanted->budget = call->caller().principal->account.memory();
  wanted->done = [call](std::shared_ptr<Capture> capture) {
    Perform(call, Chore::kTransfer, 0, [call, capture = std::move(capture)] {
      if (const Status status = Hand(call, *capture); !status.ok()) call->Close(status);
    });
  };
  Captures& captures = call->caller().service.maker().captures();
  const uint64_t id = captures.Add(std::move(wanted));
  Log(LogLevel::kInfo, "{} waits to capture an inference",
      call->caller().principal->account.name());
  call->AtEnd([call, &captures, id] {
    if (captures.Withdraw(id)) call->Close(Cancelled("the caller has gone"));
  });
}

void CaptureInference(const UnaryPointer& call) {
  const Status allowed = RequireAdministrator(*call->caller().principal, "capture inferences");
  if (!allowed.ok()) return call->Close(allowed);
  WithRequest<v1::CaptureInferenceRequest>(
      call, call->request(), {}, [call](auto& request, bool) { AwaitCapture(call, request); });
}

}  // namespace

Methods AdminMethods() {
  return {*v1::SetLogLevelRequest::descriptor()->file()->service(0),
          {{"SetLogLevel", Plain(ChangeLogLevel)},
           {"CaptureInference", {.unary = CaptureInference}},
           {"GetMetrics", Plain(GetMetrics, Chore::kTransfer)}}};
}

}  // namespace ethosu::daemon
