#include "cli/exec/seccomp.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <vector>

namespace ethosu::cli {
namespace {

// These are newer than the headers that we may be built with.
constexpr unsigned long kOnlyFatalSignalsInterrupt = 1U << 5;  // Linux 5.19.
constexpr unsigned long kSetFlags = SECCOMP_IOW(4, uint64_t);  // Linux 6.6.
constexpr unsigned long kWakeOnSameCpu = 1;

// This is no sandbox, so it ignores the architecture: a call of another one that has the same
// number names none of our files, and is let through.
std::vector<sock_filter> Compile(std::span<const Trap> traps) {
  std::vector<sock_filter> code = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const Trap& trap : traps) {
    const auto low_word =
        static_cast<uint32_t>(offsetof(seccomp_data, args) + sizeof(uint64_t) * trap.argument);
    code.insert(code.end(),
                {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<uint32_t>(trap.call), 0, 5),
                 BPF_STMT(BPF_LD | BPF_W | BPF_ABS, low_word),
                 BPF_STMT(BPF_ALU | BPF_AND | BPF_K, trap.mask),
                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, trap.value, 0, 1),
                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  return code;
}

int AddDescriptor(int listener, uint64_t call, int fd, bool close_on_exec) {
  seccomp_notif_addfd request = {.id = call,
                                 .flags = SECCOMP_ADDFD_FLAG_SEND,
                                 .srcfd = static_cast<uint32_t>(fd),
                                 .newfd_flags = close_on_exec ? O_CLOEXEC : 0U};
  const int added = ::ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
  return added < 0 ? -errno : added;
}

Status Explain(int error) {
  if (error == EBUSY) {
    return FailedPrecondition(
        "this process already has a seccomp listener, and Linux allows only one: it runs under "
        "another `ethosu-cli exec`, or in a container or sandbox that intercepts system calls");
  }
  if (error == EINVAL || error == ENOSYS) {
    return FailedPrecondition(
        "this kernel is too old for exec, or lacks an option: it takes Linux 5.14 or later with "
        "CONFIG_SECCOMP_FILTER");
  }
  return ErrnoStatus(error, "cannot install a seccomp filter");
}

iovec Remote(uint64_t address, size_t bytes) { return {reinterpret_cast<void*>(address), bytes}; }

}  // namespace

Result<Listener> SetTraps(std::span<const Trap> traps) {
  std::vector<sock_filter> code = Compile(traps);
  const sock_fprog program = {static_cast<unsigned short>(code.size()), code.data()};
  const auto install = [&](unsigned long more) {
    // Some kernels would otherwise slow a filtered program with defences against speculation.
    const unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    return static_cast<int>(
        ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | more, &program));
  };
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  int fd = install(kOnlyFatalSignalsInterrupt);
  const bool interruptible = fd < 0 && errno == EINVAL;
  if (interruptible) fd = install(0);
  if (fd < 0) return Explain(errno);
  Listener listener = {UniqueFd(fd), interruptible};
  // A kernel that knows the request gets as far as finding no such call.
  if (const int error = -AddDescriptor(fd, 0, fd, true); error != ENOENT) return Explain(error);
  ::ioctl(fd, kSetFlags, kWakeOnSameCpu);
  return listener;
}

std::optional<TrappedCall> TrappedCall::Receive(int listener) {
  seccomp_notif notice = {};
  if (::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0) return std::nullopt;
  TrappedCall call;
  call.listener_ = listener;
  call.id_ = notice.id;
  call.thread_ = static_cast<pid_t>(notice.pid);
  call.number_ = notice.data.nr;
  std::ranges::copy(notice.data.args, call.arguments_.begin());
  return call;
}

std::string TrappedCall::ProcPath(std::string_view entry) const {
  return fmt::format("/proc/{}/{}", thread_, entry);
}

bool TrappedCall::Read(uint64_t address, std::span<std::byte> into) const {
  const iovec local = {into.data(), into.size()};
  const iovec remote = Remote(address, into.size());
  return ::process_vm_readv(thread_, &local, 1, &remote, 1, 0) == std::ssize(into);
}

bool TrappedCall::Write(uint64_t address, std::span<const std::byte> from) const {
  // If the thread has left the call, the address or even the thread's number may mean another.
  if (::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &id_) < 0) return false;
  const iovec local = {const_cast<std::byte*>(from.data()), from.size()};
  const iovec remote = Remote(address, from.size());
  return ::process_vm_writev(thread_, &local, 1, &remote, 1, 0) == std::ssize(from);
}

std::string TrappedCall::ReadPath(uint64_t address) const {
  // No piece crosses into another page, which may not be mapped.
  std::array<char, 256> piece;
  std::string path;
  while (path.size() < PATH_MAX) {
    const uint64_t next = address + path.size();
    const std::span<char> part = std::span(piece).subspan(next % piece.size());
    if (!Read(next, std::as_writable_bytes(part))) break;
    const size_t length = ::strnlen(part.data(), part.size());
    path.append(part.data(), length);
    if (length < part.size()) return path;
  }
  return {};
}

void TrappedCall::Respond(int result, uint32_t flags) {
  if (std::exchange(answered_, true)) return;
  seccomp_notif_resp response = {
      .id = id_, .val = std::max(result, 0), .error = std::min(result, 0), .flags = flags};
  ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void TrappedCall::Return(int result) { Respond(result, 0); }

void TrappedCall::Continue() { Respond(0, SECCOMP_USER_NOTIF_FLAG_CONTINUE); }

int TrappedCall::ReturnDescriptor(int fd, bool close_on_exec) {
  const int added = AddDescriptor(listener_, id_, fd, close_on_exec);
  answered_ = added >= 0;
  return added;
}

}  // namespace ethosu::cli
