// Messages in both directions, through two rings of bytes in shared memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "common/mapping.h"
#include "common/status.h"
#include "proto/shm/messages.h"

namespace ethosu::shm {

inline constexpr uint32_t kRingBytes = 64 << 10;

// What one side writes, and the other reads. The counts are of all bytes so far, and wrap round.
struct Half {
  alignas(64) std::atomic<uint32_t> written;
  // Of the other half's ring.
  alignas(64) std::atomic<uint32_t> read;
  // This side asks for a byte on the socket when there is more to read, or room to write. The other
  // side clears the wish as it grants it. A client that sends before it has had all its answers
  // sends that byte unasked, since the daemon's reader may be busy with an inference.
  alignas(64) std::atomic<uint32_t> wants_data;
  alignas(64) std::atomic<uint32_t> wants_room;
  // Where this side last ran. Like the wishes, it seldom changes, and so stays in both caches.
  std::atomic<int32_t> core;
  alignas(64) char ring[kRingBytes];
};

enum class Side : uint8_t { kClient, kDaemon };
// The memory is a Half for each Side.
inline constexpr size_t kDuplexBytes = 2 * sizeof(Half);

// Empties a string for the next message, keeping its memory unless that is more than a ring's.
inline void Recycle(std::string& bytes) {
  bytes.clear();
  if (bytes.capacity() > kRingBytes) bytes.shrink_to_fit();
}

// One side's end. It trusts nothing in the memory: its own counts are private, the other side's are
// checked, and messages are copied out before anyone looks at them. The socket wakes a side that
// sleeps, and tells of the other's death. One thread may send while another receives.
class Duplex {
 public:
  struct Message {
    uint64_t id = 0;
    std::string bytes;
    Status refusal;  // If not OK, why the bytes were dropped.
  };
  // Says whether a message of this size may be kept in memory.
  using Admit = std::function<Status(uint64_t size)>;

  // `memory` has kDuplexBytes, which start as zeroes. `socket` stays the caller's.
  Duplex(Side side, Mapping memory, int socket);

  int socket() const { return socket_; }
  const Mapping& memory() const { return memory_; }

  // Takes from the front of `rest` what fits. If some is left, the socket tells when to try again.
  Status Send(std::string_view& rest);
  // How many of the bytes that were sent the other side has not taken.
  uint32_t unread() const { return written_ - other_.read.load(); }
  // The next message, which may be longer than the ring, or null until all of it has come. It lasts
  // until the next call.
  Result<Message*> Receive(const Admit& admit);

  // Whether bytes wait to be received.
  bool pending() const { return other_.written.load() != read_; }
  // A guess, for choosing how to wait.
  bool OnSameCore() const;

  // Sends a byte on the socket.
  void Ring() const;
  // Has the socket tell of the next bytes. False if some have come already.
  bool Doze();
  // Spares the other side that system call. The caller must look for bytes again.
  void Wake();
  // Empties the socket. False if the other side has gone.
  bool ClearSocket() const;

 private:
  Result<size_t> Write(std::string_view bytes);
  // Drops the bytes if `to` is null.
  size_t Read(char* to, uint64_t most);
  int NoteCore() const;
  bool Assemble(const Admit& admit);
  void Grant(std::atomic<uint32_t>& wish) const;

  const Mapping memory_;
  const int socket_;
  Half& own_;
  Half& other_;
  uint32_t written_ = 0;
  uint32_t read_ = 0;
  // The other side's counts when last seen. Each look at them waits for another core's cache.
  uint32_t other_written_ = 0;
  uint32_t other_read_ = 0;

  Header header_;
  size_t header_received_ = 0;
  Message message_;
  uint64_t message_received_ = 0;
};

}  // namespace ethosu::shm
