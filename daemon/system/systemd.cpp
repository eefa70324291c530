#include <systemd/sd-daemon.h>

#include "daemon/system/manager.h"

namespace ethosu::daemon {

Result<std::vector<UniqueFd>> TakePassedSockets() {
  const int count = sd_listen_fds(/*unset_environment=*/1);
  if (count < 0) return ErrnoStatus(-count, "the sockets that systemd passed");
  std::vector<UniqueFd> sockets;
  sockets.reserve(count);
  for (int i = 0; i < count; ++i) sockets.emplace_back(SD_LISTEN_FDS_START + i);
  return sockets;
}

void Notify(const std::string& state) { sd_notify(/*unset_environment=*/0, state.c_str()); }

std::optional<std::chrono::microseconds> WatchdogLimit() {
  uint64_t limit = 0;
  if (sd_watchdog_enabled(/*unset_environment=*/0, &limit) <= 0) return {};
  return std::chrono::microseconds(limit);
}

}  // namespace ethosu::daemon
