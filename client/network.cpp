#include "ethosu/network.h"

#include "client/connection.h"
#include "client/network_state.h"

namespace ethosu {
inline namespace client {
namespace {

using detail::Endpoint;
using detail::ModelSource;
using detail::NetworkState;

size_t LargestModel(Endpoint& endpoint) { return endpoint.Connect()->limits().max_model_bytes(); }

}  // namespace

Network::Network(const Device& device, const Buffer& model, const LoadOptions& options)
    : Network(std::make_shared<NetworkState>(
          device.endpoint_,
          ModelSource::FromBuffer(model, *device.endpoint_->Connect(),
                                  LargestModel(*device.endpoint_)),
          options)) {}

Network::Network(const Device& device, std::span<const std::byte> model, const LoadOptions& options)
    : Network(std::make_shared<NetworkState>(
          device.endpoint_, ModelSource::FromBytes(model, LargestModel(*device.endpoint_)),
          options)) {}

Network Network::from_file(const Device& device, const std::string& path, LoadOptions options) {
  if (options.label.empty()) options.label = path.substr(path.rfind('/') + 1);
  return Network(std::make_shared<NetworkState>(
      device.endpoint_, ModelSource::FromFile(path, LargestModel(*device.endpoint_)),
      std::move(options)));
}

Network Network::served(const Device& device, const std::string& name, const LoadOptions& options) {
  return Network(
      std::make_shared<NetworkState>(device.endpoint_, ModelSource::Served(name), options));
}

const NetworkInfo& Network::info() const { return state_->info(); }

Transport Network::transport() const { return state_->link()->dispatcher().transport(); }

void Network::reset() const { state_->Reset(); }

}  // namespace client
}  // namespace ethosu
