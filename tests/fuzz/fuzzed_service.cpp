#include "tests/fuzz/fuzzed_service.h"

#include <csignal>

#include "backends/ref/ref_backend.h"
#include "common/file.h"
#include "sim/open_npu.h"
#include "tests/fuzz/fuzz.h"

namespace ethosu::fuzz {

using namespace std::chrono_literals;

const std::string& SampleModel(size_t index) {
  static std::array<std::string, kSampleNames.size()> files;
  std::string& file = files[index % files.size()];
  if (file.empty()) {
    const std::string_view name = kSampleNames[index % files.size()];
    const SharedBytes bytes =
        Must(ReadFile(fmt::format("{}/samples/{}.tflite", ETHOSU_SEEDS, name), 1 << 20));
    file.assign(bytes.As<char>().begin(), bytes.As<char>().end());
  }
  return file;
}

std::string ServedFolder() { return ETHOSU_SEEDS "/served"; }

FuzzedService::FuzzedService(daemon::Config config, size_t memory)
    : npu_(Must(OpenNpu("sim:nxp:ethos-u65-256", {.memory_limit = memory / 2, .watchdog = 1h}))) {
  std::signal(SIGPIPE, SIG_IGN);
  [[maybe_unused]] static const bool kLogging = (StartLog(daemon::LogLevel::kError), true);
  config.cpu_workers = 2;
  config.max_message = memory / 2;
  config.drain = 0ms;
  config.spin_us = 10;
  config.defaults = {.memory = memory,
                     .networks = 4,
                     .buffers = 4,
                     .inferences = 8,
                     .sessions = 2,
                     .max_run_time = 10ms};
  const auto start_npu = [this] { return StartedBackend{{npu_, &npu_->backend()}}; };
  const auto start_ref = [] { return StartedBackend{CreateRefBackend()}; };
  service_ = Must(daemon::Service::Create(std::move(config),
                                          {{"ethosu", start_npu}, {"ref", start_ref}}, npu_.get()));
}

FuzzedService::~FuzzedService() {
  const auto memory = service_->accounts().memory().shared_from_this();
  service_.reset();
  Require(memory->used() == 0, "the clients' memory is given back");
  Require(npu_->memory().used() == 0, "device memory is given back");
}

}  // namespace ethosu::fuzz
