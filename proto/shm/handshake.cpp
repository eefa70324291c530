#include "proto/shm/handshake.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace ethosu::shm {
namespace {

constexpr int kPatienceMs = 20'000;

// The same in every layout, so that a refusal can always be read.
struct Reply {
  uint32_t code = 0;
  char text[252] = {};  // A handle, or why not.
};

// One message, with room for one descriptor. The kernel drops any more that were sent.
struct Envelope {
  Envelope(void* data, size_t size, bool with_fd) : part{data, size} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = with_fd ? control : nullptr;
    header.msg_controllen = with_fd ? CMSG_LEN(sizeof(int)) : 0;
  }

  iovec part;
  msghdr header{};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
};

// The socket is new and the message small, so it leaves in one piece and without waiting.
Status Send(int socket, void* data, size_t size, int fd) {
  Envelope envelope(data, size, fd >= 0);
  if (cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  }
  if (::sendmsg(socket, &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0) return {};
  return ErrnoStatus(errno, "sending the handshake");
}

Status SendReply(int socket, Code code, std::string_view text, int fd) {
  Reply reply{.code = static_cast<uint32_t>(code)};
  text.copy(reply.text, sizeof reply.text - 1);
  return Send(socket, &reply, sizeof reply, fd);
}

Result<UniqueFd> Receive(int socket, void* data, size_t size) {
  pollfd wait{socket, POLLIN};
  while (::poll(&wait, 1, kPatienceMs) < 0 && errno == EINTR) continue;
  Envelope envelope(data, size, true);
  const ssize_t count = ::recvmsg(socket, &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  int fd = -1;
  if (const cmsghdr* rights = count > 0 ? CMSG_FIRSTHDR(&envelope.header) : nullptr;
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
  }
  UniqueFd passed(fd);
  if (count != static_cast<ssize_t>(size)) return Unavailable("the handshake was broken off");
  return passed;
}

}  // namespace

Result<Grant> Ask(int socket, Wish wish, std::string_view handle, std::chrono::microseconds spin,
                  int fd) {
  Greeting greeting{
      .wish = wish,
      .spin_us = static_cast<uint32_t>(std::clamp<int64_t>(spin.count(), 0, UINT32_MAX))};
  handle.copy(greeting.handle, sizeof greeting.handle - 1);
  ETHOSU_TRY(Send(socket, &greeting, sizeof greeting, fd));
  Reply reply;
  ETHOSU_ASSIGN(UniqueFd file, Receive(socket, &reply, sizeof reply));
  reply.text[sizeof reply.text - 1] = '\0';
  if (reply.code == 0) return Grant{std::move(file), reply.text};
  return Status(static_cast<Code>(reply.code), reply.text);
}

Result<Greeting> ReceiveGreeting(int socket, UniqueFd& file) {
  Greeting greeting;
  ETHOSU_ASSIGN(file, Receive(socket, &greeting, sizeof greeting));
  if (greeting.layout != kLayout) {
    return FailedPrecondition("the daemon has layout {} of shared memory, and the client {}",
                              kLayout, greeting.layout);
  }
  greeting.handle[sizeof greeting.handle - 1] = '\0';
  return greeting;
}

Status Answer(int socket, int fd, std::string_view handle) {
  return SendReply(socket, Code::kOk, handle, fd);
}

void Refuse(int socket, const Status& refusal) {
  // A client that cannot hear it has gone.
  static_cast<void>(SendReply(socket, refusal.code(), refusal.message(), -1));
}

}  // namespace ethosu::shm
