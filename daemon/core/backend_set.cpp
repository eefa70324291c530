#include "daemon/core/backend_set.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ethosu::daemon {

BackendSet::BackendSet(std::vector<BackendSource> sources, std::vector<std::string> disabled)
    : entries_(sources.size()), disabled_(std::move(disabled)) {
  for (size_t i = 0; i < sources.size(); ++i) entries_[i].source = std::move(sources[i]);
}

std::vector<std::string> BackendSet::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const Entry& entry : entries_) names.push_back(entry.source.name);
  return names;
}

std::vector<std::string> BackendSet::Defaults() {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    const BackendSource& source = entry.source;
    if (source.by_default && Start(source.name).ok()) names.push_back(source.name);
  }
  return names;
}

Status BackendSet::CheckKnown(const std::vector<std::string>& names) const {
  const std::vector<std::string> known = this->names();
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) {
      return InvalidArgument("there is no backend \"{}\"; this daemon has {}", name,
                             fmt::join(known, ", "));
    }
  }
  return {};
}

BackendSet::Entry& BackendSet::Find(const std::string& name) {
  return *std::ranges::find_if(entries_,
                               [&](const Entry& item) { return item.source.name == name; });
}

bool BackendSet::Disabled(const std::string& name) const {
  return std::ranges::count(disabled_, name) > 0;
}

const Result<StartedBackend>& BackendSet::Start(const std::string& name) {
  Entry& entry = Find(name);
  std::call_once(entry.once, [&] {
    entry.started = Disabled(name) ? FailedPrecondition("the daemon's configuration disables it")
                                   : entry.source.start();
    entry.has_started = true;
  });
  return *entry.started;
}

std::optional<Result<std::string>> BackendSet::Describe(const std::string& name, bool probe) {
  Entry& entry = Find(name);
  if (entry.source.probe && !entry.has_started && !Disabled(name)) {
    if (!probe) return std::nullopt;
    std::call_once(entry.probe_once, [&] { entry.probed = entry.source.probe(); });
    return entry.probed;
  }
  const Result<StartedBackend>& started = Start(name);
  return started.ok() ? Result<std::string>(started->detail) : started.status();
}

Result<std::vector<const Backend*>> BackendSet::Resolve(const std::vector<std::string>& names) {
  ETHOSU_TRY(CheckKnown(names));
  std::vector<const Backend*> backends;
  for (const std::string& name : names) {
    const Result<StartedBackend>& started = Start(name);
    if (!started.ok()) {
      return FailedPrecondition("the {} backend is not available: {}", name,
                                started.status().message());
    }
    const Backend* backend = started->backend.get();
    if (std::ranges::count(backends, backend) == 0) backends.push_back(backend);
  }
  return backends;
}

}  // namespace ethosu::daemon
