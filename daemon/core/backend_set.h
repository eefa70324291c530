#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend_source.h"

namespace ethosu::daemon {

inline constexpr std::string_view kNpuBackend = "ethosu";

// The backends of this build. Each starts when it is first asked for. Thread-safe.
class BackendSet {
 public:
  // `sources` has the most preferred first.
  BackendSet(std::vector<BackendSource> sources, std::vector<std::string> disabled);

  std::vector<std::string> names() const;
  // Those that are there, and that a load which names none uses.
  std::vector<std::string> Defaults();
  Status CheckKnown(const std::vector<std::string>& names) const;
  // For one of names().
  const Result<StartedBackend>& Start(const std::string& name);
  // For one of names(): what it runs on, or why it is absent. It never loads a driver or a plug-in.
  // Of one that has not started it knows nothing, unless it may `probe`, which can take seconds.
  std::optional<Result<std::string>> Describe(const std::string& name, bool probe);
  // Fails unless all are available.
  Result<std::vector<const Backend*>> Resolve(const std::vector<std::string>& names);

 private:
  struct Entry {
    BackendSource source;
    std::once_flag once;
    std::optional<Result<StartedBackend>> started;
    std::atomic<bool> has_started = false;
    std::once_flag probe_once;
    std::optional<Result<std::string>> probed;
  };

  Entry& Find(const std::string& name);
  bool Disabled(const std::string& name) const;

  std::vector<Entry> entries_;
  const std::vector<std::string> disabled_;
};

}  // namespace ethosu::daemon
