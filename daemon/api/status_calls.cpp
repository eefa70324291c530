#include "common/text.h"
#include "daemon/api/calls.h"
#include "daemon/core/served_models.h"
#include "graph/tflite/reader.h"

namespace ethosu::daemon {
namespace {

v1::NpuState StateOf(NpuHealth::State state) {
  switch (state) {
    case NpuHealth::State::kServing:
      return v1::NPU_STATE_SERVING;
    case NpuHealth::State::kWaiting:
      return v1::NPU_STATE_WAITING;
    case NpuHealth::State::kRecovering:
      return v1::NPU_STATE_RECOVERING;
    case NpuHealth::State::kNeedsRecovery:
      return v1::NPU_STATE_NEEDS_RECOVERY;
  }
  return v1::NPU_STATE_UNSPECIFIED;
}

void DescribeNpu(const Npu& npu, v1::Npu& message) {
  const NpuHealth health = npu.health();
  message.set_state(StateOf(health.state));
  message.set_reason(Printable(health.reason));
  for (const NpuFinding& finding : npu.Diagnose()) {
    v1::Npu::Finding& out = *message.add_findings();
    out.set_ok(finding.ok);
    out.set_topic(finding.topic);
    out.set_found(Printable(finding.found));
    out.set_remedy(Printable(finding.remedy));
  }
  message.set_memory_bytes(npu.memory().limit() == SIZE_MAX ? 0 : npu.memory().limit());
  message.set_memory_used_bytes(npu.memory().used());
  const std::optional<NpuDescription> description = npu.description();
  if (!description) return;
  message.set_node(Printable(description->node));
  message.set_kernel_interface(description->kernel_interface);
  message.set_accelerator(description->accelerator);
  message.set_simulated(description->simulated);
  for (const std::string& word : description->vela_arguments) message.add_vela_arguments(word);
  message.set_fast_memory_bytes(description->fast_memory_bytes);
  message.set_counts_cycles(description->counts_cycles);
  message.set_event_counters(description->event_counters);
}

void DescribeBackends(Loader& loader, bool probe, v1::GetCapabilitiesResponse& response) {
  for (const std::string& name : loader.backends().names()) {
    const std::optional<Result<std::string>> detail = loader.backends().Describe(name, probe);
    v1::BackendInfo& out = *response.add_backends();
    out.set_name(name);
    out.set_not_started(!detail);
    if (!detail) continue;
    out.set_available(detail->ok());
    out.set_detail(Printable(detail->ok() ? **detail : detail->status().message()));
  }
  for (const std::string& name : loader.DefaultBackends()) response.add_default_backends(name);
}

void DescribeLimits(const Config& config, v1::Limits& message) {
  message.set_max_model_bytes(kMaxModelBytes);
  message.set_max_message_bytes(config.max_message);
  message.set_idle_expiry_ms(config.idle_expiry.count());
  message.set_threads(config.threads);
  message.set_cpu_workers(config.cpu_workers);
}

void DescribeResources(const Account& account, int (Account::*count)(Resource) const, size_t memory,
                       v1::Resources& message) {
  message.set_memory_bytes(memory);
  message.set_networks((account.*count)(Resource::kNetworks));
  message.set_buffers((account.*count)(Resource::kBuffers));
  message.set_inferences((account.*count)(Resource::kInferences));
  message.set_connections((account.*count)(Resource::kConnections));
  message.set_sessions((account.*count)(Resource::kSessions));
}

void DescribeUse(const Account& account, v1::Resources& message) {
  DescribeResources(account, &Account::used, account.memory()->used(), message);
}

void DescribeCaller(const Principal& principal, v1::Caller& message) {
  const Account& account = principal.account;
  message.set_user(account.name());
  message.set_listener(Printable(principal.listener));
  if (principal.process) {
    message.set_uid(principal.process->uid);
    message.set_gid(principal.process->gid);
    message.set_pid(principal.process->pid);
  }
  message.set_administrator(principal.administrator);
  message.set_weight(account.weight);
  message.set_max_priority(static_cast<v1::Priority>(
      v1::PRIORITY_LOW + static_cast<int>(account.policy().max_priority)));
  message.set_max_run_time_ms(account.policy().max_run_time.count());
  DescribeResources(account, &Account::quota, account.memory()->limit(), *message.mutable_quota());
  DescribeUse(account, *message.mutable_used());
}

void DescribeLoad(const Scheduler::Load& load, v1::ProcessorUsage& message) {
  message.set_queued(load.queued);
  message.set_running(load.running);
  message.set_busy_ns(Nanoseconds(load.busy));
}

void DescribeUser(const Account& account, v1::UserUsage& message) {
  const auto time_on = [&](Processor processor) {
    return Nanoseconds(Duration(account.busy[static_cast<size_t>(processor)].load()));
  };
  message.set_user(account.name());
  message.set_weight(account.weight);
  DescribeUse(account, *message.mutable_used());
  message.set_cpu_ns(time_on(Processor::kCpu));
  message.set_npu_ns(time_on(Processor::kNpu));
  message.set_succeeded(account.succeeded);
  message.set_failed(account.failed);
}

}  // namespace

Status GetCapabilities(const Caller& caller, v1::GetCapabilitiesRequest& request,
                       v1::GetCapabilitiesResponse& response) {
  Service& service = caller.service;
  response.set_version(ETHOSU_VERSION);
  response.set_ready(service.ready());
  if (service.npu()) {
    DescribeNpu(*service.npu(), *response.mutable_npu());
  } else {
    response.mutable_npu()->set_state(v1::NPU_STATE_ABSENT);
    response.mutable_npu()->set_reason(
        service.loader().backends().Start(std::string(kNpuBackend)).status().message());
  }
  DescribeBackends(service.loader(), request.probe_backends(), response);
  DescribeLimits(service.config(), *response.mutable_limits());
  for (const ServedModel& model : ListServedModels(service.config().models)) {
    v1::ServedModel& out = *response.add_served_models();
    out.set_name(model.name);
    out.set_model_bytes(model.bytes);
  }
  DescribeCaller(*caller.principal, *response.mutable_caller());
  return {};
}

Status GetUsage(const Caller& caller, v1::GetUsageRequest&, v1::GetUsageResponse& response) {
  Service& service = caller.service;
  response.set_uptime_ns(Nanoseconds(service.uptime()));
  DescribeLoad(service.scheduler().LoadOf(Processor::kCpu), *response.mutable_cpu());
  DescribeLoad(service.scheduler().LoadOf(Processor::kNpu), *response.mutable_npu());
  for (const Account* account : service.accounts().All()) {
    if (caller.principal->administrator || account == &caller.principal->account) {
      DescribeUser(*account, *response.add_users());
    }
  }
  response.set_memory_used_bytes(service.accounts().memory().used());
  response.set_memory_bytes(service.accounts().memory().limit());
  return {};
}

}  // namespace ethosu::daemon
