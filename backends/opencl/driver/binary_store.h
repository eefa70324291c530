#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/status.h"

namespace ethosu::opencl {

// Keeps drivers' binaries in a folder. It only saves time, so a file that is damaged or cannot be
// written is no failure. Threads and processes may share the folder.
class BinaryStore {
 public:
  static constexpr size_t kMaxFiles = 512;

  // Makes the folder if need be. Binaries are code, so it refuses one that others can write.
  // With an empty name it keeps nothing.
  static Result<BinaryStore> Open(const std::string& folder);

  bool keeps() const { return !folder_.empty(); }
  // `key` is all that the binary depends on.
  std::optional<std::string> Find(std::string_view key) const;
  // Past kMaxFiles, the oldest go.
  void Keep(std::string_view key, std::string_view binary) const;

 private:
  std::string PathOf(std::string_view key) const;

  std::string folder_;
};

}  // namespace ethosu::opencl
