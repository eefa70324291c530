// Converts between the library's inferences and the API's messages.
#pragma once

#include <string>

#include "client/pipe.h"
#include "ethosu/v1/ethosu.pb.h"

namespace ethosu {
inline namespace client {
namespace detail {

v1::RunInferenceRequest ToMessage(const Request& request, const std::string& network);
// Takes the outputs' bytes.
Response TakeResponse(v1::RunInferenceResponse& message);

}  // namespace detail
}  // namespace client
}  // namespace ethosu
