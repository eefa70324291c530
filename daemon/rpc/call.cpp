#include "daemon/rpc/call.h"

#include "daemon/rpc/wire.h"

namespace ethosu::daemon {
namespace {

// A client is not read from while its unsent responses hold so much that no quota counts.
constexpr size_t kMostUnchargedBytes = 16 << 10;
constexpr size_t kResponseOverhead = 128;

}  // namespace

TimePoint Call::deadline() const {
  const auto deadline = context_.deadline();
  if (deadline == std::chrono::system_clock::time_point::max()) return kNever;
  const auto left = (deadline - std::chrono::system_clock::now()) / std::chrono::microseconds(1);
  return After(std::max<int64_t>(left, 0));
}

void* Call::EndTag() {
  return Tag([self = shared_from_this()](bool) {
    std::unique_lock lock(self->mutex_);
    self->ended_ = true;
    const auto cleanup = std::exchange(self->cleanup_, nullptr);
    lock.unlock();
    if (cleanup) cleanup();
  });
}

Status Call::Begin(std::string_view method, Result<std::shared_ptr<const Principal>> principal) {
  method_ = method;
  ETHOSU_ASSIGN(caller_.principal, std::move(principal));
  Account& account = caller_.principal->account;
  Log(LogLevel::kTrace, "rpc {} from {}", method, account.name());
  ETHOSU_ASSIGN(ticket_, account.Take(Resource::kCalls));
  return {};
}

void Call::AtEnd(std::function<void()> cleanup) {
  std::unique_lock lock(mutex_);
  if (!ended_) {
    cleanup_ = std::move(cleanup);
    return;
  }
  lock.unlock();
  cleanup();
}

grpc::Status Call::ToGrpc(const Status& status) const {
  if (status.ok()) return {};
  // Clients can fail at any rate, so only our own faults are logged by default.
  Log(status.code() == Code::kInternal ? LogLevel::kError : LogLevel::kDebug, "{} of {} failed: {}",
      method_, caller_.principal ? caller_.principal->account.name() : "a stranger",
      status.message());
  return {static_cast<grpc::StatusCode>(status.code()), MessageOf(status)};
}

void UnaryCall::Respond(const google::protobuf::Message& response,
                        std::vector<Reservation> memory) {
  memory_ = std::move(memory);
  responder_.Finish(Serialize(response), grpc::Status::OK,
                    Tag([self = shared_from_this()](bool) {}));
}

void UnaryCall::Close(const Status& status) {
  responder_.FinishWithError(ToGrpc(status), Tag([self = shared_from_this()](bool) {}));
}

void StreamCall::Read(Reader reader) {
  const std::lock_guard lock(mutex_);
  if (closing_) return;
  reader_ = std::move(reader);
  Advance();
}

void StreamCall::Write(const google::protobuf::Message& response, std::vector<Reservation> memory) {
  Outgoing message{Serialize(response), std::move(memory)};
  size_t charged = 0;
  for (const Reservation& part : message.memory) charged += part.bytes();
  message.uncharged = kResponseOverhead + std::max(message.bytes.Length(), charged) - charged;
  const std::lock_guard lock(mutex_);
  if (closing_) return;
  uncharged_ += message.uncharged;
  outgoing_.push_back(std::move(message));
  Advance();
}

void StreamCall::Close(const Status& status) {
  Reader unread;  // It may hold the last reference to this call's handler.
  const std::lock_guard lock(mutex_);
  if (closing_) return;
  closing_ = status;
  unread = std::exchange(reader_, nullptr);
  Advance();
}

// Starts whatever may start. gRPC allows one read and one write at a time.
void StreamCall::Advance() {
  if (!writing_ && !outgoing_.empty()) {
    writing_ = true;
    stream_.Write(outgoing_.front().bytes, Tag([this, self = shared_from_this()](bool) {
                    const std::lock_guard lock(mutex_);
                    writing_ = false;
                    uncharged_ -= outgoing_.front().uncharged;
                    outgoing_.pop_front();
                    Advance();
                  }));
  } else if (!writing_ && closing_) {
    writing_ = true;
    stream_.Finish(ToGrpc(*closing_), Tag([self = shared_from_this()](bool) {}));
  }
  if (reader_ && uncharged_ < kMostUnchargedBytes) {
    stream_.Read(&incoming_,
                 Tag([this, self = shared_from_this(), reader = std::exchange(reader_, nullptr)](
                         bool ok) { reader(ok ? &incoming_ : nullptr); }));
  }
}

}  // namespace ethosu::daemon
