// ethosud: opens the NPU, wires the backends to the service, and serves until told to stop.
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "daemon/backend_sources.h"
#include "daemon/command_line.h"
#include "daemon/core/service.h"
#include "daemon/metrics/metrics.h"
#include "daemon/rpc/server.h"
#include "daemon/rpc/sockets.h"
#include "sim/open_npu.h"

namespace ethosu::daemon {
namespace {

// Must come before any thread starts, since threads inherit the mask.
UniqueFd CatchStopSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return UniqueFd(signalfd(-1, &signals, SFD_CLOEXEC));
}

// Each client takes a descriptor, and the usual soft limit is 1024.
void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// glibc would hand each request's tensors back to the kernel, and fault them in again for the next.
// Once it has freed a block of this size it keeps twice as much, and still adapts to larger ones.
void KeepHeapWarm() {
  void* volatile block = std::malloc(size_t{512} << 10);
  std::free(block);
}

void LogHealth(const NpuHealth& health) {
  Log(health.serving() ? LogLevel::kInfo : LogLevel::kError, "NPU {}{}{}", NameOf(health.state),
      health.reason.empty() ? "" : ": ", health.reason);
}

Result<std::unique_ptr<Npu>> Open(const Config& config, int health_fd) {
  NpuOptions options = config.npu;
  options.trace = [](std::string_view line) { Log(LogLevel::kTrace, "{}", line); };
  options.on_health_change = [health_fd](const NpuHealth& health) {
    LogHealth(health);
    eventfd_write(health_fd, 1);
  };
  ETHOSU_ASSIGN(std::unique_ptr<Npu> npu, OpenNpu(config.device, options));
  if (!npu) {
    if (config.npu.required) return InvalidArgument("an NPU is required, but the device is none");
    Log(LogLevel::kInfo, "no NPU is in use: every model runs on the CPU");
  } else if (const auto found = npu->description()) {
    Log(LogLevel::kInfo, "using {}{} at {}, through the {} kernel interface",
        found->simulated ? "a simulated " : "", found->accelerator, found->node,
        found->kernel_interface);
  } else {
    LogHealth(npu->health());
  }
  return npu;
}

Status Run(const Config& config) {
  const UniqueFd stop = CatchStopSignals();
  const UniqueFd health_changed(eventfd(0, EFD_CLOEXEC));
  if (!stop.valid() || !health_changed.valid()) return ErrnoStatus(errno, "making a descriptor");
  RaiseDescriptorLimit();
  KeepHeapWarm();
  // A second daemon must leave before it touches the first one's NPU.
  for (const ListenerConfig& listener : config.listeners) {
    ETHOSU_TRY(CheckAddress(listener).In("cannot listen on " + listener.address));
  }
  ETHOSU_TRY(CheckInstructionSet(config));
  ETHOSU_ASSIGN(const std::shared_ptr<Npu> npu, Open(config, health_changed.get()));
  ETHOSU_ASSIGN(const auto service,
                Service::Create(config, BackendSources(config, npu), npu.get()));
  ETHOSU_ASSIGN(const auto metrics, ExposeMetrics(*service, config.metrics_listen));
  ETHOSU_ASSIGN(const auto server, Server::Start(*service));
  server->Serve(stop.get(), health_changed.get());
  Log(LogLevel::kInfo, "stopping");
  return {};
}

}  // namespace
}  // namespace ethosu::daemon

int main(int argc, char** argv) {
  using namespace ethosu::daemon;
  const std::variant<Config, int> command = ReadCommandLine(argc, argv);
  if (const int* status = std::get_if<int>(&command)) return *status;
  Config config = std::get<Config>(command);
  if (config.listeners.empty()) config.listeners.push_back({std::string(kDefaultAddress)});
  if (!config.probe_backend.empty()) return ProbeBackend(config);
  StartLog(config.log_level);
  const ethosu::Status status = Run(config);
  if (!status.ok()) LogLine(LogLevel::kError, status.message());
  return status.ok() ? 0 : 1;
}
