#include "ethosu/device.h"

#include "client/connection.h"
#include "client/endpoint.h"
#include "client/failure.h"

namespace ethosu {
inline namespace client {
namespace {

static_assert(static_cast<int>(NpuInfo::State::kNeedsRecovery) == v1::NPU_STATE_NEEDS_RECOVERY);
static_assert(static_cast<int>(Priority::kUrgent) == v1::PRIORITY_URGENT);

NpuInfo FromProto(const v1::Npu& npu) {
  NpuInfo info{.state = static_cast<NpuInfo::State>(npu.state()),
               .reason = npu.reason(),
               .node = npu.node(),
               .kernel_interface = npu.kernel_interface(),
               .accelerator = npu.accelerator(),
               .simulated = npu.simulated(),
               .vela_arguments = {npu.vela_arguments().begin(), npu.vela_arguments().end()},
               .memory_bytes = npu.memory_bytes(),
               .memory_used_bytes = npu.memory_used_bytes(),
               .fast_memory_bytes = npu.fast_memory_bytes(),
               .counts_cycles = npu.counts_cycles(),
               .event_counters = npu.event_counters()};
  for (const v1::Npu::Finding& finding : npu.findings()) {
    info.findings.push_back({finding.ok(), finding.topic(), finding.found(), finding.remedy()});
  }
  return info;
}

CallerInfo::Resources FromProto(const v1::Resources& amounts) {
  return {amounts.memory_bytes(),       amounts.networks(),    amounts.buffers(),
          amounts.inferences(),         amounts.connections(), amounts.sessions(),
          amounts.device_memory_bytes()};
}

CallerInfo FromProto(const v1::Caller& caller) {
  return {.user = caller.user(),
          .administrator = caller.administrator(),
          .weight = caller.weight(),
          .max_priority = static_cast<Priority>(caller.max_priority()),
          .max_run_time = std::chrono::milliseconds(caller.max_run_time_ms()),
          .quota = FromProto(caller.quota()),
          .used = FromProto(caller.used())};
}

}  // namespace

Device::Device(const DeviceOptions& options)
    : endpoint_(std::make_shared<detail::Endpoint>(options)) {}

Capabilities Device::capabilities(bool probe_backends) const {
  v1::GetCapabilitiesRequest request;
  request.set_probe_backends(probe_backends);
  const v1::GetCapabilitiesResponse reply = Check(endpoint_->Connect()->Call(request));
  Capabilities result{
      .version = reply.version(),
      .ready = reply.ready(),
      .npu = FromProto(reply.npu()),
      .default_backends = {reply.default_backends().begin(), reply.default_backends().end()},
      .max_model_bytes = reply.limits().max_model_bytes(),
      .threads = reply.limits().threads(),
      .cpu_workers = reply.limits().cpu_workers(),
      .caller = FromProto(reply.caller())};
  for (const v1::BackendInfo& backend : reply.backends()) {
    result.backends.push_back(
        {backend.name(), backend.available(), backend.detail(), backend.not_started()});
  }
  for (const v1::ServedModel& model : reply.served_models()) {
    result.served_models.push_back(model.name());
    if (!model.problem().empty()) result.served_problems.push_back({model.name(), model.problem()});
  }
  return result;
}

const std::string& Device::server() const { return endpoint_->server(); }

Transport Device::transport() const { return endpoint_->transport(); }

}  // namespace client
}  // namespace ethosu
