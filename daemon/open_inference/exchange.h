#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "daemon/api/inference_stream.h"
#include "daemon/open_inference/tensors.h"

namespace ethosu::daemon::open_inference {

// The inferences of one call, which are answered in the order of their requests. Thread-safe, but
// each request must wait for ReadNext.
class Exchange : public InferenceStream::Sink, public std::enable_shared_from_this<Exchange> {
 public:
  struct Answer {
    Status status;
    inference::ModelInferResponse response;  // After a failure it has only the id.
    std::vector<Reservation> memory;         // Keep this until the response has left the daemon.
  };

  explicit Exchange(Caller caller) : caller_(std::move(caller)) {}

  // Call this first, and hold the result for as long as requests may come.
  std::shared_ptr<InferenceStream> Open(TimePoint deadline);
  // The request gives up its content. With `may_block`, the inference may run on this thread.
  void Accept(inference::ModelInferRequest& request, bool may_block);

 protected:
  std::shared_ptr<InferenceStream> stream() const { return stream_.lock(); }

  // These are called from any thread.
  virtual void ReadNext() = 0;
  virtual void Send(Answer answer) = 0;

 private:
  struct Asked;
  struct Slot {
    std::string id;
    std::string model;
    std::vector<WantedOutput> outputs;
    std::optional<Answer> answer;
  };

  void ReadyForNext() final;
  void Finish(uint64_t number, InferenceResult result) final;
  void Reject(uint64_t number, const Status& refusal) final;

  Status Resolve(const std::shared_ptr<Asked>& asked, bool may_block);
  Status Route(const std::shared_ptr<Asked>& asked, const Held<Network>& network, bool may_block);
  Status Bind(Asked& asked, Network& network);
  Status BeginSequence(Asked& asked, const Network& source);
  void Start(Asked& asked, const Held<Network>& network, bool may_block);
  Slot& SlotOf(uint64_t number);
  void Deliver(uint64_t number, Answer answer);

  const Caller caller_;
  std::weak_ptr<InferenceStream> stream_;
  Held<Network> ending_;  // The sequence that the present request ends.
  std::mutex mutex_;
  std::deque<Slot> slots_;
  uint64_t first_number_ = 0;  // Of the first slot.
  bool paused_ = false;
};

}  // namespace ethosu::daemon::open_inference
