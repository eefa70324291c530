#include "daemon/system/manager.h"

namespace ethosu::daemon {

Result<std::vector<UniqueFd>> TakePassedSockets() { return std::vector<UniqueFd>(); }

void Notify(const std::string&) {}

std::optional<std::chrono::microseconds> WatchdogLimit() { return {}; }

}  // namespace ethosu::daemon
