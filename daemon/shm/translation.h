// Converts between the messages of shared memory and the core's types.
#pragma once

#include "daemon/core/inference.h"
#include "proto/shm/messages.h"

namespace ethosu::daemon {

Result<InferenceRequest> Translate(const shm::Request& request);
// Takes the result's outputs. Filling a response that has been used before spares allocations.
void Translate(uint64_t id, InferenceResult& result, shm::Response& response);
shm::Response Rejection(uint64_t id, const Status& refusal);

}  // namespace ethosu::daemon
