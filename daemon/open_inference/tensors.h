// A network's tensors, in the protocol's terms.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/core/inference.h"
#include "inference/infer.pb.h"

namespace ethosu::daemon::open_inference {

// Clients parse versions as numbers, so a model's hash goes elsewhere.
inline constexpr std::string_view kVersion = "1";
Status CheckVersion(const std::string& name, const std::string& version);

// The ports' own names, unless one is empty or repeated: then ROLE_0, ROLE_1 and so on.
std::vector<std::string> NamesOf(const std::vector<Port>& ports, std::string_view role);
std::string_view DatatypeOf(DType dtype);
// The protocol has no complex numbers, so those are pairs on one more axis.
std::vector<int64_t> DimensionsOf(const Shape& shape, DType dtype);

// Checks the request's inputs, and takes their bytes in the order of `ports`.
Result<std::vector<TensorRequest>> TakeInputs(inference::ModelInferRequest& request,
                                              const std::vector<Port>& ports);

struct WantedOutput {
  size_t index = 0;
  int classes = 0;  // If not 0, so many of its highest values, as text.
};
Result<std::vector<WantedOutput>> ChooseOutputs(const inference::ModelInferRequest& request,
                                                const std::vector<Port>& ports);
// `result` has every output, and gives up their bytes.
void PutOutputs(InferenceResult& result, const std::vector<WantedOutput>& wanted,
                inference::ModelInferResponse& response);

}  // namespace ethosu::daemon::open_inference
