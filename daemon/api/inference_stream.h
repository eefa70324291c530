#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "daemon/api/calls.h"

namespace ethosu::daemon {

// Calls `use` with the request's network and the request in the core's terms, or `refuse`. That is
// at once, unless a served model must be loaded first.
using UseInference = std::function<void(const Held<Network>&, InferenceRequest, bool at_once)>;
void ResolveInference(const Caller& caller, v1::RunInferenceRequest& request, TimePoint deadline,
                      const UseInference& use, const std::function<void(const Status&)>& refuse);

// The inferences that one call or connection has asked for, on any transport. Thread-safe, but
// requests must come one at a time.
class InferenceStream : public std::enable_shared_from_this<InferenceStream> {
 public:
  // These are called from any thread.
  class Sink {
   public:
    virtual ~Sink() = default;
    // The last request has its place in the queue, or has been answered.
    virtual void ReadyForNext() = 0;
    // Each request gets one of these two.
    virtual void Finish(uint64_t id, InferenceResult result) = 0;
    virtual void Reject(uint64_t id, const Status& refusal) = 0;
    // After Close, the last answer has been given.
    virtual void Drained() {}
    // Starts a queued job on a thread that may block.
    virtual void Dispatch(Scheduler& scheduler, const std::shared_ptr<Job>& job) {
      scheduler.Dispatch(*job, /*here=*/true);
    }
  };

  // A sink that takes its answers as the API's messages.
  class Peer : public Sink {
    virtual void Reply(InferenceReply reply) = 0;
    void Finish(uint64_t id, InferenceResult result) final {
      Reply(ReplyOf(std::move(result), id));
    }
    void Reject(uint64_t id, const Status& refusal) final { Reply(RejectionOf(refusal, id)); }
  };

  // Nothing runs past `deadline`.
  InferenceStream(Caller caller, TimePoint deadline, std::shared_ptr<Sink> sink)
      : caller_(std::move(caller)), deadline_(deadline), sink_(std::move(sink)) {}

  // With `may_block`, the inference may run on the calling thread.
  void Accept(v1::RunInferenceRequest& request, bool may_block);
  // The same, for a request in the core's terms to the network with this handle.
  void Accept(uint64_t id, const std::string& network, Result<InferenceRequest> request,
              bool may_block);
  // Those with `id`, or all.
  void Cancel(std::optional<uint64_t> id);
  // No more requests will come.
  void Close();
  // Cancels every inference, and any that is accepted later.
  void Abort();

 private:
  struct Pending {
    uint64_t id = 0;
    std::weak_ptr<Job> job;
  };

  uint64_t Remember(uint64_t id);
  void Start(uint64_t serial, uint64_t id, const std::shared_ptr<Network>& network,
             InferenceRequest request, bool may_block);
  void Reject(uint64_t serial, uint64_t id, const Status& refusal);
  void Forget(uint64_t serial);

  const Caller caller_;
  const TimePoint deadline_;
  const std::shared_ptr<Sink> sink_;
  std::mutex mutex_;
  std::map<uint64_t, Pending> pending_;  // By a serial number, since ids may repeat.
  uint64_t next_serial_ = 0;
  bool closed_ = false;
  bool aborted_ = false;
};

}  // namespace ethosu::daemon
