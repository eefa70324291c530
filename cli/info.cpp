// ethosu-cli info: what the daemon has, and what this user may use of it.
#include "cli/command.h"
#include "cli/output.h"

namespace ethosu::cli {
namespace {

Json ToJson(const NpuInfo& npu) {
  return Json::Object({{"state", name_of(npu.state)},
                       {"reason", npu.reason},
                       {"node", npu.node},
                       {"kernel_interface", npu.kernel_interface},
                       {"accelerator", npu.accelerator},
                       {"simulated", npu.simulated},
                       {"vela_arguments", npu.vela_arguments},
                       {"memory_bytes", npu.memory_bytes},
                       {"memory_used_bytes", npu.memory_used_bytes},
                       {"fast_memory_bytes", npu.fast_memory_bytes},
                       {"counts_cycles", npu.counts_cycles},
                       {"event_counters", npu.event_counters}});
}

Json ToJson(const CallerInfo::Resources& amounts) {
  return Json::Object({{"memory_bytes", amounts.memory_bytes},
                       {"device_memory_bytes", amounts.device_memory_bytes},
                       {"networks", amounts.networks},
                       {"buffers", amounts.buffers},
                       {"inferences", amounts.inferences},
                       {"connections", amounts.connections},
                       {"sessions", amounts.sessions}});
}

Json ToJson(const CallerInfo& caller) {
  return Json::Object({{"user", caller.user},
                       {"administrator", caller.administrator},
                       {"weight", caller.weight},
                       {"max_priority", name_of(caller.max_priority)},
                       {"max_run_time_ms", caller.max_run_time.count()},
                       {"quota", ToJson(caller.quota)},
                       {"used", ToJson(caller.used)}});
}

Json ToJson(const Device& device, const Capabilities& daemon) {
  const auto backend_json = [](const BackendInfo& backend) {
    return Json::Object({{"name", backend.name},
                         {"available", backend.available},

                         {"detail", backend.detail}});
  };
  Json problems = Json::Object();
  for (const auto& [name, problem] : daemon.served_problems) problems.Set(name, problem);
  return Json::Object({{"server", device.server()},
                       {"transport", name_of(device.transport())},
                       {"version", daemon.version},
                       {"ready", daemon.ready},
                       {"npu", ToJson(daemon.npu)},
                       {"backends", Json::Array(daemon.backends, backend_json)},
                       {"default_backends", daemon.default_backends},
                       {"served_models", daemon.served_models},
                       {"served_problems", std::move(problems)},
                       {"max_model_bytes", daemon.max_model_bytes},
                       {"threads", daemon.threads},
                       {"cpu_workers", daemon.cpu_workers},
                       {"caller", ToJson(daemon.caller)}});
}

void Print(const NpuInfo& npu) {
  PrintLine("NPU: {}{}", name_of(npu.state), npu.reason.empty() ? "" : " (" + npu.reason + ")");
  if (npu.accelerator.empty()) return;
  PrintTable({{"device", npu.accelerator + (npu.simulated ? ", simulated" : "")},
              {"node", fmt::format("{} ({} interface)", npu.node, npu.kernel_interface)},
              {"memory in use", FormatBytes(npu.memory_used_bytes)},
              {"compile with", "vela MODEL " + Join(npu.vela_arguments, " ")}});
}

void PrintBackends(const Capabilities& daemon) {
  PrintLine("Backends (default: {})", Join(daemon.default_backends, ","));
  Table rows;
  for (const BackendInfo& backend : daemon.backends) {
    rows.push_back({backend.name, backend.available ? "available" : "absent", backend.detail});
  }
  PrintTable(rows);
}

void Print(const CallerInfo& caller) {
  PrintLine("You: {}{}, weight {}, priority up to {}", caller.user,
            caller.administrator ? " (administrator)" : "", caller.weight,
            name_of(caller.max_priority));
  const auto share = [&](auto member) {
    return fmt::format("{} of {}", caller.used.*member, caller.quota.*member);
  };
  using Resources = CallerInfo::Resources;
  PrintTable({{"memory", FormatBytes(caller.used.memory_bytes) + " of " +
                             FormatBytes(caller.quota.memory_bytes)},
              {"networks", share(&Resources::networks)},
              {"buffers", share(&Resources::buffers)},
              {"inferences", share(&Resources::inferences)},
              {"connections", share(&Resources::connections)}});
}

class Info final : public Command {
 public:
  std::vector<Flag> flags() override { return {}; }

  int Run(const Context& context) override {
    const Device device(context.device);
    const Capabilities daemon = device.capabilities(/*probe_backends=*/true);
    if (context.json) {
      PrintJson(ToJson(device, daemon));
      return 0;
    }
    PrintLine("ethosud {} at {}: {}", daemon.version, device.server(),
              daemon.ready ? "ready" : "not ready");
    PrintLine("Transport: {}", name_of(device.transport()));
    Print(daemon.npu);
    PrintLine("CPU: {} inference(s) at once, each on up to {} thread(s)", daemon.cpu_workers,
              daemon.threads);
    PrintBackends(daemon);
    if (!daemon.served_models.empty()) PrintLine("Served models: {}", Join(daemon.served_models));
    for (const auto& [name, problem] : daemon.served_problems) PrintLine("  {}: {}", name, problem);
    Print(daemon.caller);
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> MakeInfo() { return std::make_unique<Info>(); }

}  // namespace ethosu::cli
