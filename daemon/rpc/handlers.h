// What the methods of every service are made of.
#pragma once

#include <optional>

#include "daemon/rpc/methods.h"
#include "daemon/rpc/wire.h"

namespace ethosu::daemon {

using UnaryPointer = std::shared_ptr<UnaryCall>;
using StreamPointer = std::shared_ptr<StreamCall>;

// Copying more than this would hold up other calls.
inline constexpr size_t kLargeBytes = size_t{1} << 20;

// Runs `work` here or as a chore. A refusal, or a caller that has gone, closes the call instead.
void Perform(const std::shared_ptr<Call>& call, std::optional<Chore> chore, size_t bytes,
             std::function<void()> work);

// A sink whose brief inferences run on the queue's own thread.
template <class Sink>
class Polled : public Sink {
 public:
  using Sink::Sink;

 private:
  void Dispatch(Scheduler& scheduler, const std::shared_ptr<Job>& job) override {
    Pollers::Offer(scheduler, job);
  }
};

// Parses a request and passes it to `use`, with whether that is still on the queue's thread.
template <class Request, class Use>
void WithRequest(const std::shared_ptr<Call>& call, grpc::ByteBuffer& bytes,
                 std::optional<Chore> chore, Use use) {
  if (!chore && bytes.Length() > kLargeBytes) {
    const bool hasty =
        call->caller().principal->account.policy().max_priority > Priority::kNormal &&
        AsksForHaste(bytes, *Request::descriptor());
    chore = hasty ? Chore::kHastyTransfer : Chore::kTransfer;
  }
  // A refusal here would end a stream, which has only this one request waiting anyway.
  const size_t charged = dynamic_cast<StreamCall*>(call.get()) ? 0 : bytes.Length();
  Perform(call, chore, charged, [call, &bytes, on_queue = !chore, use = std::move(use)] {
    Request request;
    const Status parsed = ParseRequest(bytes, request);
    parsed.ok() ? use(request, on_queue) : call->Close(parsed);
  });
}

template <class Request, class Response>
void Answer(const UnaryPointer& call, Status (*answer)(const Caller&, Request&, Response&),
            Request& request) {
  Response response;
  const Status status = answer(call->caller(), request, response);
  status.ok() ? call->Respond(response) : call->Close(status);
}

template <class Request, class Response>
Handler Plain(Status (*answer)(const Caller&, Request&, Response&),
              std::optional<Chore> chore = {}) {
  return {.unary = [=](const UnaryPointer& call) {
    WithRequest<Request>(call, call->request(), chore,
                         [=](Request& request, bool) { Answer(call, answer, request); });
  }};
}

}  // namespace ethosu::daemon
