#include "daemon/metrics/metrics.h"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/text_serializer.h>

#include <exception>
#include <optional>

#include "daemon/metrics/families.h"

namespace ethosu::daemon {
namespace {

class Source final : public prometheus::Collectable {
 public:
  Source(Service& service, std::function<void()> refresh)
      : service_(service), refresh_(std::move(refresh)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    refresh_();
    return CollectFamilies(service_, nullptr);
  }

 private:
  Service& service_;
  std::function<void()> refresh_;
};

struct Endpoint {
  std::shared_ptr<Source> source;
  std::optional<prometheus::Exposer> exposer;
};

// The web server would take a port alone for every interface.
bool IsHostAndPort(const std::string& address) {
  const size_t colon = address.find_last_not_of("0123456789");
  return colon != std::string::npos && colon > 0 && colon + 1 < address.size() &&
         address[colon] == ':' && address.find(',') == std::string::npos;
}

}  // namespace

Result<std::string> MetricsText(Service& service, const Account* only) {
  return prometheus::TextSerializer().Serialize(CollectFamilies(service, only));
}

Result<std::shared_ptr<void>> ExposeMetrics(Service& service, const std::string& address,
                                            const std::function<void()>& refresh) {
  if (address.empty()) return nullptr;
  if (!IsHostAndPort(address)) {
    return InvalidArgument("metrics_listen must be like 127.0.0.1:9464, not \"{}\"", address);
  }
  auto endpoint = std::make_shared<Endpoint>();
  endpoint->source = std::make_shared<Source>(service, refresh);
  try {
    endpoint->exposer.emplace(std::vector<std::string>{"listening_ports", address, "num_threads",
                                                       "2", "request_timeout_ms", "5000"});
  } catch (const std::exception&) {
    return Unavailable(
        "cannot serve metrics at {}: the port is taken, the host is not this one, or the service's "
        "sandbox has no network",
        address);
  }
  endpoint->exposer->RegisterCollectable(endpoint->source);
  Log(LogLevel::kInfo, "metrics are at http://{}:{}/metrics", address.substr(0, address.rfind(':')),
      endpoint->exposer->GetListeningPorts().front());
  return endpoint;
}

}  // namespace ethosu::daemon
