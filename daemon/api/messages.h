// Converts between the API's messages and the core's types. Requests give up their bytes.
#pragma once

#include "daemon/core/service.h"
#include "ethosu/v1/ethosu.pb.h"

namespace ethosu::daemon {

// The time that lies `microseconds` from now.
TimePoint After(uint64_t microseconds);
uint64_t Nanoseconds(Duration time);

Result<ModelSource> TakeSource(v1::LoadNetworkRequest& request);
LoadOptions OptionsOf(const v1::LoadNetworkRequest& request);
inline Status CancelOffStream() {
  return InvalidArgument("only a request on a stream can cancel another");
}
// What a request says besides its network and tensors, in the API's numbers.
struct InferenceTerms {
  int priority = 0;
  uint64_t timeout_us = 0;
  bool replace_waiting = false;
  bool count_cycles = false;
  std::span<const uint32_t> pmu_events;
  bool profile = false;
};
// The deadline is the earlier of the request's and `deadline`.
Result<InferenceRequest> RequestOn(const InferenceTerms& terms, TimePoint deadline);
Result<InferenceRequest> TakeInference(v1::RunInferenceRequest& request, TimePoint deadline);

void Describe(const Held<Buffer>& buffer, v1::Buffer& message);
// All but the placement.
void Describe(const Held<Network>& network, v1::Network& message);
void DescribePlacement(const Plan& plan, v1::Network& message);

// A response, with the charge for its memory, which must last until it has left the daemon.
struct InferenceReply {
  v1::RunInferenceResponse response;
  std::vector<Reservation> memory;
};

// Of an inference that was accepted, and ended with `status`.
v1::InferenceStatus OutcomeOf(const Status& status);
InferenceReply ReplyOf(InferenceResult result, uint64_t id);
InferenceReply RejectionOf(const Status& status, uint64_t id);

// A failure's message as valid text that fits the metadata of a call.
std::string MessageOf(const Status& status);

}  // namespace ethosu::daemon
