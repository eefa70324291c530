#include "daemon/shm/translation.h"

#include "daemon/api/messages.h"

namespace ethosu::daemon {
namespace {

using Outcome = shm::Response::Outcome;

static_assert(static_cast<int>(Outcome::kOk) == v1::INFERENCE_STATUS_OK &&
              static_cast<int>(Outcome::kRejected) == v1::INFERENCE_STATUS_REJECTED &&
              static_cast<int>(Outcome::kAborted) == v1::INFERENCE_STATUS_ABORTED &&
              static_cast<int>(Outcome::kError) == v1::INFERENCE_STATUS_ERROR);

std::vector<TensorRequest> Translate(const std::vector<shm::Request::Tensor>& tensors,
                                     bool are_inputs) {
  std::vector<TensorRequest> translated(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const shm::Request::Tensor& tensor = tensors[i];
    if (!tensor.buffer.empty()) {
      translated[i].buffer = {std::string(tensor.buffer), tensor.offset};
    } else if (are_inputs) {
      translated[i].data = tensor.data;
    }
  }
  return translated;
}

void SetOutcome(Outcome outcome, const Status& status, shm::Response& response) {
  response.outcome = outcome;
  response.error_code = static_cast<uint8_t>(status.code());
  response.error_message = status.ok() ? std::string() : MessageOf(status);
}

void SetMeasurements(InferenceResult& result, shm::Response& response) {
  response.queue_ns = Nanoseconds(result.queue_time);
  response.copy_ns = Nanoseconds(result.copy_time);
  response.compute_ns = Nanoseconds(result.compute_time);
  NpuCounters counters = std::move(result.counters).value_or(NpuCounters());
  response.cycles = counters.cycles;
  response.pmu_counts = std::move(counters.event_counts);
  response.profile.clear();
  for (StepTime& step : result.profile) {
    response.profile.push_back({std::move(step.operators), static_cast<uint32_t>(step.first_node),
                                std::move(step.backend), Nanoseconds(step.time)});
  }
}

}  // namespace

Result<InferenceRequest> Translate(const shm::Request& request) {
  ETHOSU_ASSIGN(InferenceRequest translated,
                RequestOn({request.priority, request.timeout_us, request.replace_waiting,
                           request.count_cycles, request.pmu_events, request.profile},
                          kNever));
  translated.inputs = Translate(request.inputs, /*are_inputs=*/true);
  translated.outputs = Translate(request.outputs, /*are_inputs=*/false);
  return translated;
}

void Translate(uint64_t id, InferenceResult& result, shm::Response& response) {
  response.id = id;
  SetOutcome(static_cast<Outcome>(OutcomeOf(result.status)), result.status, response);
  response.outputs.clear();
  for (InferenceResult::Output& output : result.outputs) {
    response.outputs.push_back({std::move(output.shape), output.bytes, std::move(output.data)});
  }
  const NetworkInfo& network = *result.network;
  response.superseded = result.superseded;
  response.model_hash = network.model_hash;
  response.backends.resize(network.backends.size());
  for (size_t i = 0; i < network.backends.size(); ++i) {
    response.backends[i] = network.backends[i].backend;
  }
  SetMeasurements(result, response);
}

shm::Response Rejection(uint64_t id, const Status& refusal) {
  shm::Response response{.id = id};
  SetOutcome(Outcome::kRejected, refusal, response);
  return response;
}

}  // namespace ethosu::daemon
