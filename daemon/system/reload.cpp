#include "daemon/system/reload.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>

namespace ethosu::daemon {
namespace {

std::set<std::string> ChangesThatNeedRestart(const Config& running, const Config& fresh) {
  std::vector<std::pair<std::string, std::string>> changes;
  std::ranges::set_symmetric_difference(running.settings, fresh.settings,
                                        std::back_inserter(changes));
  std::set<std::string> keys;
  for (const auto& change : changes) keys.insert(change.first);
  for (const char* reloaded : {"account", "defaults", "log_level", "memory"}) keys.erase(reloaded);
  return keys;
}

}  // namespace

void Reload(Service& service, const Config& fresh) {
  service.accounts().Reconfigure(fresh);
  SetLogLevel(fresh.log_level);
  Log(LogLevel::kInfo, "reloaded the configuration");
  if (const auto keys = ChangesThatNeedRestart(service.config(), fresh); !keys.empty()) {
    Log(LogLevel::kWarning, "these have changed, but only a restart applies them: {}",
        fmt::join(keys, ", "));
  }
}

}  // namespace ethosu::daemon
