// What a transport provides: an ordered, two-way flow of inference requests and responses.
#pragma once

#include <chrono>

#include "common/status.h"
#include "ethosu/device.h"
#include "proto/shm/messages.h"

namespace ethosu {
inline namespace client {
namespace detail {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNever = Deadline::max();

// Shared memory carries these as they are, and gRPC converts them.
using shm::Request;
using shm::Response;

// It has no thread of its own: whoever waits for something drives it, by calling Poll.
class Pipe {
 public:
  enum class Event { kNone, kSent, kReceived };
  enum class Progress {
    kSent,
    kPending,  // The next Send has to wait until Poll has reported kSent.
    kLost,     // The daemon had gone, and has seen nothing of it.
  };

  virtual ~Pipe() = default;
  virtual Transport transport() const = 0;

  // Copies `request` and starts to send it. Only with `make_sure` does it spend a system call on
  // seeing whether the daemon is still there. May overlap a Poll.
  virtual Progress Send(const Request& request, bool make_sure) = 0;
  // Waits for one event, or for the deadline. kReceived fills `response`. After a failure the pipe
  // is of no more use. One thread at a time.
  virtual Result<Event> Poll(Deadline deadline, Response& response) = 0;
  // Makes Poll fail soon, from any thread.
  virtual void Close() = 0;
};

}  // namespace detail
}  // namespace client
}  // namespace ethosu
