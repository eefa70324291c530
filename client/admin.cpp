#include "ethosu/admin.h"

#include "client/connection.h"
#include "client/endpoint.h"
#include "client/failure.h"

namespace ethosu {
inline namespace client {
namespace {

template <class Texts>
std::vector<std::string> Take(Texts* texts) {
  return {std::make_move_iterator(texts->begin()), std::make_move_iterator(texts->end())};
}

}  // namespace

Admin::Admin(const DeviceOptions& options)
    : endpoint_(std::make_shared<detail::Endpoint>(options)) {}

std::string Admin::log_level() const { return set_log_level({}); }

std::string Admin::set_log_level(const std::string& level) const {
  v1::SetLogLevelRequest request;
  request.set_level(level);
  return Check(endpoint_->Connect()->Call(request)).previous();
}

CapturedInference Admin::capture(const CaptureOptions& options) const {
  v1::CaptureInferenceRequest request;
  request.set_network(options.network);
  request.set_user(options.user);
  v1::CaptureInferenceResponse reply = Check(endpoint_->Connect()->Call(request, options.timeout));
  CapturedInference captured{.user = reply.user(),
                             .label = reply.label(),
                             .model = std::move(*reply.mutable_model()),
                             .model_hash = reply.model_hash(),
                             .signature = reply.signature(),
                             .backends = Take(reply.mutable_backends()),
                             .inputs = Take(reply.mutable_inputs()),
                             .outputs = Take(reply.mutable_outputs()),
                             .depends_on_state = reply.depends_on_state()};
  for (const v1::Shape& shape : reply.input_shapes()) {
    captured.input_shapes.emplace_back(shape.dimensions().begin(), shape.dimensions().end());
  }
  if (reply.has_error()) {
    captured.error.emplace(static_cast<ErrorCode>(reply.error().code()), reply.error().message());
  }
  return captured;
}

std::string Admin::metrics() const {
  return Check(endpoint_->Connect()->Call(v1::GetMetricsRequest())).text();
}

}  // namespace client
}  // namespace ethosu
