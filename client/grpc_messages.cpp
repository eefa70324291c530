#include "client/grpc_messages.h"

namespace ethosu {
inline namespace client {
namespace detail {
namespace {

void SetRange(const Request::Tensor& tensor, v1::BufferRange& range) {
  range.set_buffer(tensor.buffer.data(), tensor.buffer.size());
  range.set_offset(tensor.offset);
}

}  // namespace

v1::RunInferenceRequest ToMessage(const Request& request, const std::string& network) {
  v1::RunInferenceRequest message;
  message.set_id(request.id);
  message.set_cancel(request.cancel);
  message.set_network(network);
  for (const Request::Tensor& tensor : request.inputs) {
    v1::Input& input = *message.add_inputs();
    if (tensor.buffer.empty()) {
      input.mutable_data()->assign(tensor.data);
    } else {
      SetRange(tensor, *input.mutable_buffer());
    }
  }
  for (const Request::Tensor& tensor : request.outputs) {
    v1::Output& output = *message.add_outputs();
    if (!tensor.buffer.empty()) SetRange(tensor, *output.mutable_buffer());
  }
  message.set_priority(static_cast<v1::Priority>(request.priority));
  message.set_timeout_us(request.timeout_us);
  message.set_replace_waiting(request.replace_waiting);
  message.set_count_cycles(request.count_cycles);
  message.mutable_pmu_events()->Add(request.pmu_events.begin(), request.pmu_events.end());
  message.set_profile(request.profile);
  return message;
}

Response TakeResponse(v1::RunInferenceResponse& message) {
  const auto& counts = message.counters().pmu_counts();
  Response response{.id = message.id(),
                    .outcome = static_cast<Response::Outcome>(message.status()),
                    .error_code = static_cast<uint8_t>(message.error().code()),
                    .error_message = message.error().message(),
                    .queue_ns = message.timing().queue_ns(),
                    .copy_ns = message.timing().copy_ns(),
                    .compute_ns = message.timing().compute_ns(),
                    .superseded = message.superseded(),
                    .model_hash = message.model_hash(),
                    .backends = {message.backends().begin(), message.backends().end()},
                    .cycles = message.counters().cycles(),
                    .pmu_counts = {counts.begin(), counts.end()}};
  for (v1::OutputTensor& tensor : *message.mutable_outputs()) {
    response.outputs.push_back({{tensor.shape().begin(), tensor.shape().end()},
                                tensor.byte_size(),
                                std::move(*tensor.mutable_data())});
  }
  for (const v1::StepTime& step : message.profile()) {
    response.profile.push_back({step.operators(), step.index(), step.backend(), step.time_ns()});
  }
  return response;
}

}  // namespace detail
}  // namespace client
}  // namespace ethosu
