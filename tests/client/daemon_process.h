#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace ethosu::testing {

// The ethosud beside this program, running on a private socket with no NPU.
class DaemonProcess {
 public:
  explicit DaemonProcess(const std::vector<std::string>& flags = {});
  DaemonProcess(const DaemonProcess&) = delete;
  DaemonProcess& operator=(const DaemonProcess&) = delete;
  ~DaemonProcess();

  const std::string& folder() const { return folder_; }
  std::string address() const { return "unix:" + folder_ + "/socket"; }
  // After Stop, on the same socket.
  void Start(const std::vector<std::string>& flags = {});
  // Sends the signal and waits for the process to end. Returns its status, as waitpid gives it.
  int Stop(int signal);

 private:
  std::string folder_;
  pid_t pid_ = 0;
};

}  // namespace ethosu::testing
