// gRPC calls on a completion queue, with messages as bytes.
//
// The callback API would be shorter, but in the releases that we build with, its threads nap for
// 100 ms after each idle second. It also parses on those threads, however large the message.
#pragma once

#include <grpcpp/completion_queue.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/api/calls.h"
#include "daemon/rpc/pollers.h"

namespace ethosu::daemon {

// Thread-safe. Each operation in progress holds the call.
class Call : public std::enable_shared_from_this<Call> {
 public:
  // `presence` is held for as long as the call exists.
  Call(Service& service, Ticket presence) : presence_(std::move(presence)), caller_{service} {}
  virtual ~Call() = default;

  grpc::ServerContext& context() { return context_; }
  const Caller& caller() const { return caller_; }
  TimePoint deadline() const;

  // These two are for the server, before the call is requested and when it has arrived.
  void* EndTag();
  Status Begin(std::string_view method, Result<std::shared_ptr<const Principal>> principal);

  // Calls `cleanup` once when the call has ended in any way, which may be at once.
  void AtEnd(std::function<void()> cleanup);
  const std::atomic<bool>& ended() const { return ended_; }

  // Ends the call with a status and no further message.
  virtual void Close(const Status& status) = 0;

 protected:
  grpc::Status ToGrpc(const Status& status) const;

  Ticket presence_;
  grpc::ServerContext context_;
  mutable std::mutex mutex_;

 private:
  Caller caller_;
  Ticket ticket_;
  std::string_view method_;
  std::function<void()> cleanup_;
  std::atomic<bool> ended_ = false;
};

class UnaryCall final : public Call {
 public:
  using Call::Call;

  grpc::ByteBuffer& request() { return request_; }
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer>& responder() { return responder_; }

  // Exactly one of these must be called. `memory` is held until the response has left.
  void Respond(const google::protobuf::Message& response, std::vector<Reservation> memory = {});
  void Close(const Status& status) override;

 private:
  grpc::ByteBuffer request_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  std::vector<Reservation> memory_;
};

class StreamCall final : public Call {
 public:
  using Stream = grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;
  using Call::Call;

  Stream& stream() { return stream_; }

  // Reads one request, or null if no more will come, once the client keeps up with the responses.
  using Reader = std::function<void(grpc::ByteBuffer* request)>;
  void Read(Reader reader);
  void Write(const google::protobuf::Message& response, std::vector<Reservation> memory = {});
  // Takes effect after the responses already written. Only the first counts.
  void Close(const Status& status) override;

 private:
  struct Outgoing {
    grpc::ByteBuffer bytes;
    std::vector<Reservation> memory;
    size_t uncharged = 0;
  };

  void Advance();

  Stream stream_{&context_};
  grpc::ByteBuffer incoming_;
  Reader reader_;  // Until its read begins.
  std::deque<Outgoing> outgoing_;
  size_t uncharged_ = 0;
  bool writing_ = false;
  std::optional<Status> closing_;
};

}  // namespace ethosu::daemon
