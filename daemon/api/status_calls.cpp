#include <map>

#include "common/text.h"
#include "daemon/api/calls.h"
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

uint64_t LimitOf(const MemoryBudget& memory) {
  return memory.limit() == SIZE_MAX ? 0 : memory.limit();
}

v1::Priority ToMessage(Priority priority) {
  return static_cast<v1::Priority>(v1::PRIORITY_LOW + static_cast<int>(priority));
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
  message.set_memory_bytes(LimitOf(npu.memory()));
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
  message.set_device_memory_bytes(account.device_memory()->used());
}

void DescribeQuota(const Account& account, v1::Resources& message) {
  DescribeResources(account, &Account::quota, account.memory()->limit(), message);
  message.set_device_memory_bytes(LimitOf(*account.device_memory()));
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
  message.set_max_priority(ToMessage(account.policy().max_priority));
  message.set_max_run_time_ms(account.policy().max_run_time.count());
  DescribeQuota(account, *message.mutable_quota());
  DescribeUse(account, *message.mutable_used());
}

void DescribeServed(const ServedModel& model, v1::ServedModel& message) {
  message.set_name(model.name);
  message.set_problem(MessageOf(model.problem));
  if (!model.version) return;
  message.set_model_bytes(model.version->file.size());
  message.set_model_hash(model.version->model_hash);
  message.set_tensors_hash(model.version->tensors_hash);
}

void DescribeLoad(const Scheduler::Load& load, int workers, v1::ProcessorUsage& message) {
  message.set_workers(workers);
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
  message.set_gpu_ns(time_on(Processor::kGpu));
  message.set_succeeded(account.succeeded);
  message.set_failed(account.failed);
  DescribeQuota(account, *message.mutable_quota());
}

void DescribeClient(const Session& session, v1::ClientUsage& message) {
  message.set_id(session.id);
  message.set_name(session.client_name);
  if (session.pid) message.set_pid(*session.pid);
  message.set_user(session.account->name());
}

void DescribeNetwork(const Network& network, v1::NetworkUsage& message) {
  const NetworkInfo& info = *network.info();
  const Totals totals = network.books().own->totals();
  message.set_id(network.books().id);
  message.set_user(network.account().name());
  message.set_label(info.label);
  message.set_model_hash(info.model_hash);
  for (const NetworkInfo::Share& share : info.backends) {
    v1::BackendShare& out = *message.add_backends();
    out.set_backend(share.backend);
    out.set_operators(share.operators);
  }
  message.set_model_bytes(info.model_bytes);
  message.set_arena_bytes(network.arena_bytes());
  message.set_pending(network.pending());
  message.set_succeeded(totals.succeeded);
  message.set_failed(totals.failed);
  message.mutable_timing()->set_queue_ns(Nanoseconds(totals.times.queue));
  message.mutable_timing()->set_copy_ns(Nanoseconds(totals.times.copy));
  message.mutable_timing()->set_compute_ns(Nanoseconds(totals.times.compute));
  message.set_priority(ToMessage(network.last_priority()));
}

bool MaySee(const Principal& principal, const Account& account) {
  return principal.administrator || &account == &principal.account;
}

void DescribeObjects(const Caller& caller, v1::GetUsageResponse& response) {
  ObjectTable& objects = caller.service.objects();
  std::map<std::string, v1::ClientUsage*> clients;  // By the sessions' handles.
  for (const Held<Session>& session : objects.All<Session>()) {
    if (!MaySee(*caller.principal, *session.object->account)) continue;
    DescribeClient(*session.object, *(clients[session.handle] = response.add_clients()));
  }
  for (const Held<Buffer>& buffer : objects.All<Buffer>()) {
    const auto found = clients.find(buffer.session);
    if (found == clients.end()) continue;
    v1::ClientUsage& client = *found->second;
    client.set_buffers(client.buffers() + 1);
    client.set_buffer_bytes(client.buffer_bytes() + buffer.object->size());
  }
  for (const Held<Network>& network : objects.All<Network>()) {
    if (!MaySee(*caller.principal, network.object->account())) continue;
    v1::NetworkUsage& out = *response.add_networks();
    DescribeNetwork(*network.object, out);
    const auto found = clients.find(network.session);
    if (found != clients.end()) out.set_client(found->second->id());
  }
}

}  // namespace

Status RequireAdministrator(const Principal& principal, std::string_view action) {
  if (principal.administrator) return {};
  return PermissionDenied(
      "only an administrator may {}: root or the daemon's own user, on a Unix socket with no "
      "account of its own",
      action);
}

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
  for (const ServedModel& model : service.serving().models().List()) {
    DescribeServed(model, *response.add_served_models());
  }
  DescribeCaller(*caller.principal, *response.mutable_caller());
  return {};
}

Status GetUsage(const Caller& caller, v1::GetUsageRequest&, v1::GetUsageResponse& response) {
  Service& service = caller.service;
  response.set_uptime_ns(Nanoseconds(service.uptime()));
  const Scheduler& scheduler = service.scheduler();
  DescribeLoad(scheduler.LoadOf(Processor::kCpu), service.config().cpu_workers,
               *response.mutable_cpu());
  DescribeLoad(scheduler.LoadOf(Processor::kNpu), service.npu() ? 1 : 0, *response.mutable_npu());
  DescribeLoad(scheduler.LoadOf(Processor::kGpu), 1, *response.mutable_gpu());
  for (const Account* account : service.accounts().All()) {
    if (MaySee(*caller.principal, *account)) DescribeUser(*account, *response.add_users());
  }
  DescribeObjects(caller, response);
  if (const Npu* npu = service.npu()) {
    response.set_device_memory_used_bytes(npu->memory().used());
    response.set_device_memory_bytes(LimitOf(npu->memory()));
  }
  response.set_memory_used_bytes(service.accounts().memory().used());
  response.set_memory_bytes(service.accounts().memory().limit());
  return {};
}

}  // namespace ethosu::daemon
