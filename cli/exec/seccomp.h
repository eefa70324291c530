// Has the kernel pass some of a program's system calls to us.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "common/status.h"
#include "common/unique_fd.h"

namespace ethosu::cli {

// A system call is trapped if the bits `mask` of one of its arguments equal `value`.
struct Trap {
  long call = 0;
  int argument = 0;
  uint32_t mask = 0;
  uint32_t value = 0;
};

struct Listener {
  UniqueFd fd;                 // Readable when a call waits.
  bool interruptible = false;  // Before Linux 5.19, a signal can end a call that we have received.
};

// For the calling thread, and all that it starts from now on. Each call has at most one trap.
Result<Listener> SetTraps(std::span<const Trap> traps);

// A call that waits for our answer. Its thread may be killed at any time. Negative results are
// errnos.
class TrappedCall {
 public:
  // Empty if it has gone already.
  static std::optional<TrappedCall> Receive(int listener);

  pid_t thread() const { return thread_; }
  long number() const { return number_; }
  uint64_t argument(int index) const { return arguments_[index]; }
  // "/proc/TID/" and then `entry`.
  std::string ProcPath(std::string_view entry) const;

  bool Read(uint64_t address, std::span<std::byte> into) const;
  bool Write(uint64_t address, std::span<const std::byte> from) const;
  // Empty if it cannot be read, or is too long for one.
  std::string ReadPath(uint64_t address) const;

  // The first of these answers counts.
  void Return(int result);
  // The program gets a duplicate of `fd`, whose number this returns. A failure is no answer.
  int ReturnDescriptor(int fd, bool close_on_exec);
  // Lets the kernel carry it out.
  void Continue();

 private:
  void Respond(int result, uint32_t flags);

  int listener_ = -1;
  uint64_t id_ = 0;
  pid_t thread_ = 0;
  long number_ = 0;
  std::array<uint64_t, 6> arguments_{};
  bool answered_ = false;
};

}  // namespace ethosu::cli
