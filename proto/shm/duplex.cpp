#include "proto/shm/duplex.h"

#include <sched.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

// No wake-up is lost because each side stores its count or wish before it loads the other's, and
// all of those accesses are sequentially consistent.
namespace ethosu::shm {
namespace {

static_assert(std::atomic<uint32_t>::is_always_lock_free);
static_assert((kRingBytes & (kRingBytes - 1)) == 0, "a count must wrap round with the ring");

Half& HalfOf(const Mapping& memory, bool daemon) {
  return reinterpret_cast<Half*>(memory.bytes().data())[daemon ? 1 : 0];
}

Status Damaged() { return InvalidArgument("the counts in shared memory are impossible"); }

}  // namespace

Duplex::Duplex(Side side, Mapping memory, int socket)
    : memory_(std::move(memory)),
      socket_(socket),
      own_(HalfOf(memory_, side == Side::kDaemon)),
      other_(HalfOf(memory_, side != Side::kDaemon)) {}

int Duplex::NoteCore() const {
  const int core = ::sched_getcpu();
  if (own_.core.load(std::memory_order_relaxed) != core) {
    own_.core.store(core, std::memory_order_relaxed);
  }
  return core;
}

bool Duplex::OnSameCore() const {
  return other_.core.load(std::memory_order_relaxed) == NoteCore();
}

// A full socket wakes its reader all the same.
void Duplex::Ring() const { ::send(socket_, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

void Duplex::Grant(std::atomic<uint32_t>& wish) const {
  if (wish.load() != 0 && wish.exchange(0) != 0) Ring();
}

Result<size_t> Duplex::Write(std::string_view bytes) {
  if (uint64_t{written_ - other_read_} + bytes.size() > kRingBytes) other_read_ = other_.read;
  const uint32_t used = written_ - other_read_;
  if (used > kRingBytes) return Damaged();
  bytes = bytes.substr(0, kRingBytes - used);
  if (bytes.empty()) return size_t{0};
  const size_t start = written_ % kRingBytes;
  const size_t before_end = bytes.copy(own_.ring + start, kRingBytes - start);
  bytes.copy(own_.ring, bytes.size(), before_end);
  own_.written.store(written_ += bytes.size());
  Grant(other_.wants_data);
  return bytes.size();
}

size_t Duplex::Read(char* to, uint64_t most) {
  const auto size = static_cast<size_t>(std::min<uint64_t>(other_written_ - read_, most));
  if (to != nullptr) {
    const size_t start = read_ % kRingBytes;
    const size_t before_end = std::min<size_t>(size, kRingBytes - start);
    std::memcpy(to, other_.ring + start, before_end);
    std::memcpy(to + before_end, other_.ring, size - before_end);
  }
  read_ += size;
  return size;
}

Status Duplex::Send(std::string_view& rest) {
  // Only a try that comes after the wish may give up.
  for (bool wished = false; !rest.empty();) {
    ETHOSU_ASSIGN(const size_t size, Write(rest));
    rest.remove_prefix(size);
    if (size == 0 && wished) break;
    wished = size == 0;
    if (wished) own_.wants_room.store(1);
  }
  return {};
}

Result<Duplex::Message*> Duplex::Receive(const Admit& admit) {
  other_written_ = other_.written.load();
  if (other_written_ == read_) return nullptr;
  if (other_written_ - read_ > kRingBytes) return Damaged();
  // Or the message's lines would only be asked for once its header has come.
  for (const uint32_t ahead : {64, 128, 192}) {
    if (ahead < other_written_ - read_)
      __builtin_prefetch(&other_.ring[(read_ + ahead) % kRingBytes]);
  }
  NoteCore();
  const bool whole = Assemble(admit);
  own_.read.store(read_);
  Grant(other_.wants_room);
  return whole ? &message_ : nullptr;
}

// Adds what has come to the message. True once that is whole.
bool Duplex::Assemble(const Admit& admit) {
  if (header_received_ < sizeof header_) {
    header_received_ += Read(reinterpret_cast<char*>(&header_) + header_received_,
                             sizeof header_ - header_received_);
    if (header_received_ < sizeof header_) return false;
    message_.id = header_.id;
    message_.refusal = admit(header_.size);
    message_.bytes.resize(message_.refusal.ok() ? header_.size : 0);
  }
  char* const next = message_.refusal.ok() ? &message_.bytes[message_received_] : nullptr;
  message_received_ += Read(next, header_.size - message_received_);
  if (message_received_ < header_.size) return false;
  header_received_ = 0;
  message_received_ = 0;
  return true;
}

bool Duplex::Doze() {
  own_.wants_data.store(1);
  return !pending();
}

void Duplex::Wake() {
  // A needless store would take the line from the other side's cache.
  if (own_.wants_data.load(std::memory_order_relaxed) == 0) return;
  own_.wants_data.store(0, std::memory_order_relaxed);
}

bool Duplex::ClearSocket() const {
  char bytes[64];
  ssize_t count = 0;
  do {
    count = ::recv(socket_, bytes, sizeof bytes, MSG_DONTWAIT);
  } while (count == sizeof bytes);
  return count > 0 || (count < 0 && errno == EAGAIN);
}

}  // namespace ethosu::shm
