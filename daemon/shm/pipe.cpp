// One client's inferences through shared memory.
//
// Two threads take turns at reading. One that finds a lone request runs it itself, which saves
// waking a worker. Meanwhile the other sleeps on the socket, for a cancel, more work or a hang-up.
#include "daemon/shm/pipe.h"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <thread>

#include "common/memory_file.h"
#include "daemon/api/inference_stream.h"
#include "daemon/shm/translation.h"
#include "proto/shm/duplex.h"
#include "proto/shm/handshake.h"
#include "proto/shm/spinner.h"

namespace ethosu::daemon {
namespace {

// No request is read while this many replies wait for room.
constexpr size_t kMostUnsent = 64;

// Keeps the lists' memory for the next request, unless it is more than usual.
void Recycle(shm::Request& request) {
  constexpr size_t kUsualEntries = 64;
  if (request.inputs.capacity() + request.outputs.capacity() + request.pmu_events.capacity() >
      kUsualEntries) {
    request = {};
  }
}

class Pipe final : public InferenceStream::Sink {
 public:
  Pipe(Caller caller, std::string network, Reservation charge, Mapping memory, int socket,
       Duration spin)
      : caller_(std::move(caller)),
        network_(std::move(network)),
        charge_(std::move(charge)),
        spin_(spin),
        duplex_(shm::Side::kDaemon, std::move(memory), socket) {}

  Status Serve(InferenceStream& stream);

 private:
  struct Unsent {
    std::string frame;
    size_t sent = 0;
    std::vector<Reservation> memory;
  };
  using Message = shm::Duplex::Message;

  void ReadyForNext() override;
  void Finish(uint64_t id, InferenceResult result) override;
  void Reject(uint64_t id, const Status& refusal) override;

  void Work(InferenceStream& stream);
  bool Sleep();
  void TakeTurn();
  Message* Next(bool eager);
  Message* Look();
  Status Admit(uint64_t size);
  bool Handle(InferenceStream& stream, Message& message);
  void Respond(const std::lock_guard<std::mutex>& sending, std::vector<Reservation> memory);
  size_t Send(std::string_view bytes);
  bool Flush(const std::lock_guard<std::mutex>& sending);
  void End(InferenceStream& stream);
  bool Watch(int operation, uint32_t events) const;

  const Caller caller_;
  const std::string network_;
  const Reservation charge_;
  const Duration spin_;
  shm::Duplex duplex_;
  const UniqueFd epoll_{::epoll_create1(EPOLL_CLOEXEC)};
  std::atomic<bool> ended_ = false;
  std::atomic<bool> rung_ = false;  // The socket may hold bytes.

  std::mutex turn_mutex_;
  std::condition_variable turn_free_;
  bool turn_taken_ = false;
  // These belong to the thread that has the turn.
  shm::Request request_;
  shm::Spinner spinner_;
  std::optional<TimePoint> idle_since_;  // When the client had its last answer.
  bool was_prompt_ = true;               // Whether spinning would have caught its last request.
  Reservation incoming_charge_;
  bool backed_up_ = false;

  // The thread that runs an inference itself, and that inference.
  std::atomic<std::thread::id> runner_;
  uint64_t running_id_ = 0;
  bool answered_ = false;

  std::mutex send_mutex_;
  shm::Response response_;
  std::string frame_;
  std::deque<Unsent> unsent_;
  bool closed_ = false;
};

bool Pipe::Watch(int operation, uint32_t events) const {
  epoll_event event{.events = events};
  return ::epoll_ctl(epoll_.get(), operation, duplex_.socket(), &event) == 0;
}

Status Pipe::Serve(InferenceStream& stream) {
  // An edge wakes only one of the threads.
  if (!Watch(EPOLL_CTL_ADD, EPOLLIN | EPOLLRDHUP | EPOLLET)) return ErrnoStatus(errno, "epoll");
  {
    const std::jthread other([&] { Work(stream); });
    Work(stream);
  }
  const std::lock_guard sending(send_mutex_);
  closed_ = true;
  unsent_.clear();
  // Or a client could pile up pages that count as ours. A daemon that stops leaves its last
  // replies.
  const std::span<std::byte> memory = duplex_.memory().bytes();
  if (!caller_.service.closed()) ::madvise(memory.data(), memory.size(), MADV_REMOVE);
  return {};
}

void Pipe::Work(InferenceStream& stream) {
  do {
    for (bool eager = false; Message* message = Next(eager);) eager = Handle(stream, *message);
  } while (!ended_ && Sleep());
  End(stream);
}

// False once the client has gone.
bool Pipe::Sleep() {
  epoll_event event{};
  ::epoll_wait(epoll_.get(), &event, 1, -1);
  rung_ = true;
  return (event.events & (EPOLLRDHUP | EPOLLHUP)) == 0;
}

void Pipe::End(InferenceStream& stream) {
  ended_ = true;
  stream.Abort();
  // Without the edge, a socket that is shut down wakes the other thread whenever it sleeps.
  ::shutdown(duplex_.socket(), SHUT_RDWR);
  Watch(EPOLL_CTL_MOD, EPOLLIN | EPOLLRDHUP);
}

void Pipe::TakeTurn() {
  std::unique_lock lock(turn_mutex_);
  turn_free_.wait(lock, [this] { return !turn_taken_; });
  turn_taken_ = true;
}

void Pipe::ReadyForNext() {
  const std::lock_guard lock(turn_mutex_);
  turn_taken_ = false;
  turn_free_.notify_one();
}

// A request, and with it the turn. Without one, the socket will tell when to look again. With
// `eager`, the client has just had an answer, and may ask again at once.
Pipe::Message* Pipe::Next(bool eager) {
  TakeTurn();
  Message* message = Look();
  if (!message && eager) {
    const TimePoint now = idle_since_.emplace(Clock::now());
    const auto came = [&] { return (message = Look()) || ended_; };
    if (was_prompt_) spinner_.Spin(came, now, {now + spin_, duplex_.OnSameCore()});
    if (message) idle_since_.reset();
  }
  // Now, and not on waking, since a request would have to wait for it then.
  if (!message && rung_.exchange(false)) {
    if (!duplex_.ClearSocket()) ended_ = true;
    message = Look();
  }
  while (!message && !ended_ && !backed_up_ && !duplex_.Doze()) message = Look();
  if (!message) {
    ReadyForNext();
    return nullptr;
  }
  // After a sleep the time includes two wake-ups, which would otherwise keep us sleeping for good.
  was_prompt_ = !idle_since_ || Clock::now() - *idle_since_ < 2 * spin_;
  idle_since_.reset();
  return message;
}

Pipe::Message* Pipe::Look() {
  backed_up_ = !Flush(std::lock_guard(send_mutex_));
  if (backed_up_ || ended_) return nullptr;
  const Result<Message*> message = duplex_.Receive([this](uint64_t size) { return Admit(size); });
  if (message.ok()) return *message;
  ended_ = true;
  return nullptr;
}

Status Pipe::Admit(uint64_t size) {
  if (const size_t limit = caller_.service.config().max_message; size > limit) {
    return ResourceExhausted("the request has {} bytes, and the limit is {}", size, limit);
  }
  // A user at the limit of memory must still be able to cancel.
  if (size <= shm::kRingBytes) return {};
  ETHOSU_ASSIGN(incoming_charge_,
                caller_.principal->account.memory()->Reserve(size, "the request"));
  return {};
}

// Gives up the turn. True if this thread ran the inference to its end.
bool Pipe::Handle(InferenceStream& stream, Message& message) {
  const uint64_t id = message.id;
  const Status read = message.refusal.ok() ? Decode(message.bytes, request_) : message.refusal;
  const bool cancel = read.ok() && request_.cancel;
  Result<InferenceRequest> request = read.ok() ? Translate(request_) : read;
  Recycle(request_);
  shm::Recycle(message.bytes);
  incoming_charge_ = {};
  if (cancel) {
    stream.Cancel(id);
    ReadyForNext();
    return false;
  }
  Log(LogLevel::kTrace, "rpc StreamInference request {} through shared memory", id);
  if (runner_.load() != std::thread::id() || duplex_.pending()) {
    stream.Accept(id, network_, std::move(request), false);
    return false;
  }
  runner_ = std::this_thread::get_id();
  running_id_ = id;
  answered_ = false;
  stream.Accept(id, network_, std::move(request), true);
  const bool answered = answered_;
  runner_ = std::thread::id();
  return answered;
}

void Pipe::Finish(uint64_t id, InferenceResult result) {
  // A client that sends its next request on this answer must find the place free.
  result.ticket.reset();
  const std::lock_guard sending(send_mutex_);
  Translate(id, result, response_);
  Respond(sending, std::move(result.memory));
}

void Pipe::Reject(uint64_t id, const Status& refusal) {
  const std::lock_guard sending(send_mutex_);
  response_ = Rejection(id, refusal);
  Respond(sending, {});
}

// Sends `response_`, and keeps `memory` until it has left.
void Pipe::Respond(const std::lock_guard<std::mutex>& sending, std::vector<Reservation> memory) {
  if (runner_ == std::this_thread::get_id() && response_.id == running_id_) {
    // This thread reads next, so the client's next request need wake nobody.
    answered_ = true;
    duplex_.Wake();
  }
  if (!closed_) {
    Encode(response_, frame_);
    Flush(sending);
    const size_t sent = unsent_.empty() ? Send(frame_) : 0;
    if (sent < frame_.size())
      unsent_.push_back({std::exchange(frame_, {}), sent, std::move(memory)});
  }
  shm::Recycle(frame_);
  response_.outputs.clear();
  response_.profile = std::vector<shm::Response::Step>();
}

// Returns how many of the bytes fitted.
size_t Pipe::Send(std::string_view bytes) {
  std::string_view rest = bytes;
  // This wakes a thread to end the pipe.
  if (!duplex_.Send(rest).ok()) ::shutdown(duplex_.socket(), SHUT_RDWR);
  return bytes.size() - rest.size();
}

// False while too many replies wait.
bool Pipe::Flush(const std::lock_guard<std::mutex>&) {
  for (; !unsent_.empty(); unsent_.pop_front()) {
    Unsent& first = unsent_.front();
    first.sent += Send(std::string_view(first.frame).substr(first.sent));
    if (first.sent < first.frame.size()) break;
  }
  return unsent_.size() < kMostUnsent;
}

}  // namespace

Status ServePipe(const Caller& caller, const std::string& network, int socket,
                 std::chrono::microseconds spin) {
  ETHOSU_TRY(caller.service.objects().Get<Network>(caller.principal->owner, network).status());
  // The rings, and a message of up to a ring's size on its way to or from each.
  ETHOSU_ASSIGN(Reservation charge, caller.principal->account.memory()->Reserve(
                                        2 * shm::kDuplexBytes, "shared memory"));
  ETHOSU_ASSIGN(UniqueFd file, CreateSealedMemory("ethosu-pipe", shm::kDuplexBytes));
  ETHOSU_ASSIGN(Mapping memory, Mapping::Shared(file.get(), shm::kDuplexBytes));
  ETHOSU_TRY(shm::Answer(socket, std::exchange(file, {}).get()));
  const auto pipe =
      std::make_shared<Pipe>(caller, network, std::move(charge), std::move(memory), socket, spin);
  return pipe->Serve(*std::make_shared<InferenceStream>(caller, kNever, pipe));
}

}  // namespace ethosu::daemon
