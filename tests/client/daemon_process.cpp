#include "tests/client/daemon_process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "client/unix_socket.h"

namespace ethosu::testing {

namespace fs = std::filesystem;

DaemonProcess::DaemonProcess(const std::vector<std::string>& flags)
    : folder_(fs::temp_directory_path() / "ethosud-XXXXXX") {
  if (::mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  Start(flags);
}

void DaemonProcess::Start(const std::vector<std::string>& flags) {
  std::vector<std::string> words = {fs::read_symlink("/proc/self/exe").replace_filename("ethosud"),
                                    "--listen=" + address(), "--device=none", "--log-level=error"};
  words.insert(words.end(), flags.begin(), flags.end());
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  if (::posix_spawn(&pid_, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0) {
    throw std::runtime_error("cannot start " + words[0]);
  }
  while (!detail::ConnectToDaemon(address()).ok()) {
    if (::waitpid(pid_, nullptr, WNOHANG) != 0) throw std::runtime_error("ethosud did not start");
    ::usleep(5000);
  }
}

DaemonProcess::~DaemonProcess() {
  if (pid_ != 0) Stop(SIGKILL);
  fs::remove_all(folder_);
}

int DaemonProcess::Stop(int signal) {
  ::kill(pid_, signal);
  int status = 0;
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return status;
}

}  // namespace ethosu::testing
