#include "daemon/backend_sources.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "backends/catalog/catalog.h"
#include "common/memory_file.h"
#include "common/process.h"
#include "common/text.h"
#include "common/unique_fd.h"
#include "daemon/core/backend_set.h"

namespace ethosu::daemon {
namespace {

constexpr unsigned kProbeSeconds = 20;

Result<StartedBackend> StartNpu(const std::string& device, const std::shared_ptr<Npu>& npu) {
  if (npu) return StartedBackend{{npu, &npu->backend()}, "the NPU"};
  if (device == "none") return NotFound("the daemon runs with --device none");
  return NotFound("this machine has no Ethos-U device node");
}

// A driver that crashes, hangs or takes 100 MB does so in a process of its own.
Result<std::string> ProbeInChild(std::vector<std::string> command_line, const std::string& name) {
  std::array<char, 4096> answer{};
  ETHOSU_ASSIGN(const UniqueFd output, CreateSealedMemory("probe", answer.size()));
  command_line.push_back("--probe-backend=" + name);
  ETHOSU_ASSIGN(const int status,
                RunProgram("/proc/self/exe", std::move(command_line), output.get()));
  if (WIFSIGNALED(status)) {
    return WTERMSIG(status) == SIGALRM
               ? Unavailable("it did not start within {} s", kProbeSeconds)
               : Unavailable("it crashes when started: {}", strsignal(WTERMSIG(status)));
  }
  if (pread(output.get(), answer.data(), answer.size() - 1, 0) <= 0 || answer[0] == 0) {
    return Unavailable("the process that tried it ended with status {}", WEXITSTATUS(status));
  }
  std::string line(answer.data(), std::strcspn(answer.data(), "\n"));
  if (status != 0) return Unavailable("{}", line);
  return line;
}

Result<StartedBackend> StartAlone(const Config& config, const std::string& name) {
  BackendSet backends(BackendSources(config, nullptr), config.disabled_backends);
  ETHOSU_TRY(backends.CheckKnown({name}));
  return backends.Start(name);
}

}  // namespace

std::vector<BackendSource> BackendSources(const Config& config, const std::shared_ptr<Npu>& npu) {
  std::vector<BackendSource> sources = {
      {std::string(kNpuBackend), [device = config.device, npu] { return StartNpu(device, npu); }}};
  AddCatalog(config.catalog, sources);
  for (BackendSource& source : sources) {
    if (!source.foreign) continue;
    source.probe = [command_line = config.command_line, name = source.name] {
      return ProbeInChild(command_line, name);
    };
  }
  return sources;
}

Status CheckBackendSettings(const Config& config) {
  const BackendSet backends(BackendSources(config, nullptr), {});
  ETHOSU_TRY(backends.CheckKnown(config.backends).In("backends"));
  ETHOSU_TRY(backends.CheckKnown(config.disabled_backends).In("disabled_backends"));
  for (const ModelRule& rule : config.model_rules) {
    ETHOSU_TRY(backends.CheckKnown(rule.backends).In("model " + rule.hash));
  }
  if (config.catalog.simd.empty()) return {};
  return StartAlone(config, "simd").status();
}

int ProbeBackend(const Config& config) {
  alarm(kProbeSeconds);
  // What a driver prints must not pass for the answer.
  const UniqueFd answer(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const Result<StartedBackend> started = StartAlone(config, config.probe_backend);
  dprintf(answer.get(), "%s\n",
          Printable(started.ok() ? started->detail : started.status().message()).c_str());
  return started.ok() ? 0 : 1;
}

}  // namespace ethosu::daemon
