#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "common/status.h"
#include "common/unique_fd.h"

namespace ethosu::daemon {

// Tells when a folder may have changed, and which of its files are being written. It sees only
// what is done on this machine and through the folder itself. Thread-safe.
class FolderWatch {
 public:
  static Result<std::unique_ptr<FolderWatch>> Create(std::string folder);

  // Returns after a change or a Wake, or after `longest`. For one thread only.
  void Wait(std::chrono::milliseconds longest);
  void Wake();
  // Whether someone has written to the file, and has not closed it yet.
  bool IsBeingWritten(const std::string& file_name);

 private:
  explicit FolderWatch(std::string folder);

  bool Attach();
  bool ReadEvents();

  const std::string folder_;
  const UniqueFd events_;
  const UniqueFd wake_;
  std::mutex mutex_;
  int watch_ = -1;
  std::set<std::string> open_files_;
};

}  // namespace ethosu::daemon
