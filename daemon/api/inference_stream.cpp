#include "daemon/api/inference_stream.h"

#include <thread>

namespace ethosu::daemon {

void ResolveInference(const Caller& caller, v1::RunInferenceRequest& request, TimePoint deadline,
                      const UseInference& use, const std::function<void(const Status&)>& refuse) {
  Result<InferenceRequest> taken = TakeInference(request, deadline);
  if (!taken.ok()) return refuse(taken.status());
  if (!request.has_served_model()) {
    const auto network =
        caller.service.objects().Find<Network>(caller.principal->owner, request.network());
    return network.ok() ? use(*network, std::move(*taken), true) : refuse(network.status());
  }
  size_t bytes = 0;
  for (const auto* tensors : {&taken->inputs, &taken->outputs}) {
    for (const TensorRequest& tensor : *tensors) {
      bytes += sizeof tensor + tensor.name.size() + tensor.data.size() +
               (tensor.buffer ? tensor.buffer->buffer.size() : 0);
    }
  }
  caller.service.WithServedNetwork(
      caller.principal, request.served_model(), bytes,
      [use, refuse, kept = std::make_shared<InferenceRequest>(std::move(*taken)),
       asker = std::this_thread::get_id()](const Result<Held<Network>>& network) {
        if (!network.ok()) return refuse(network.status());
        use(*network, std::move(*kept), std::this_thread::get_id() == asker);
      },
      request.tensors_hash());
}

void InferenceStream::Accept(v1::RunInferenceRequest& request, bool may_block) {
  const uint64_t id = request.id();
  if (request.cancel()) {
    Cancel(id);
    return sink_->ReadyForNext();
  }
  const uint64_t serial = Remember(id);
  const auto self = shared_from_this();
  ResolveInference(
      caller_, request, deadline_,
      [=](const Held<Network>& network, InferenceRequest taken, bool at_once) {
        self->Start(serial, id, network.object, std::move(taken), may_block && at_once);
      },
      [=](const Status& refusal) { self->Reject(serial, id, refusal); });
}

void InferenceStream::Accept(uint64_t id, const std::string& network,
                             Result<InferenceRequest> request, bool may_block) {
  const uint64_t serial = Remember(id);
  if (!request.ok()) return Reject(serial, id, request.status());
  const auto found = caller_.service.objects().Get<Network>(caller_.principal->owner, network);
  if (!found.ok()) return Reject(serial, id, found.status());
  request->deadline = std::min(request->deadline, deadline_);
  Start(serial, id, *found, std::move(*request), may_block);
}

uint64_t InferenceStream::Remember(uint64_t id) {
  const std::lock_guard lock(mutex_);
  pending_[next_serial_].id = id;
  return next_serial_++;
}

void InferenceStream::Start(uint64_t serial, uint64_t id, const std::shared_ptr<Network>& network,
                            InferenceRequest request, bool may_block) {
  const auto job =
      caller_.service.Enqueue(*caller_.principal, network, std::move(request),
                              [self = shared_from_this(), serial, id](InferenceResult result) {
                                self->sink_->Finish(id, std::move(result));
                                self->Forget(serial);
                              });
  if (!job.ok()) return Reject(serial, id, job.status());

  std::unique_lock lock(mutex_);
  if (const auto found = pending_.find(serial); found != pending_.end()) found->second.job = *job;
  const bool aborted = aborted_;
  lock.unlock();
  if (aborted) Cancel({});
  sink_->ReadyForNext();
  Scheduler& scheduler = caller_.service.scheduler();
  may_block ? sink_->Dispatch(scheduler, *job) : scheduler.Dispatch(**job, /*here=*/false);
}

void InferenceStream::Reject(uint64_t serial, uint64_t id, const Status& refusal) {
  sink_->Reject(id, refusal);
  Forget(serial);
  sink_->ReadyForNext();
}

void InferenceStream::Forget(uint64_t serial) {
  std::unique_lock lock(mutex_);
  pending_.erase(serial);
  const bool drained = closed_ && pending_.empty();
  lock.unlock();
  if (drained) sink_->Drained();
}

void InferenceStream::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const bool drained = pending_.empty();
  lock.unlock();
  if (drained) sink_->Drained();
}

void InferenceStream::Abort() {
  std::unique_lock lock(mutex_);
  aborted_ = true;
  lock.unlock();
  Cancel({});
}

void InferenceStream::Cancel(std::optional<uint64_t> id) {
  std::vector<std::shared_ptr<Job>> jobs;
  std::unique_lock lock(mutex_);
  for (const auto& [serial, pending] : pending_) {
    if (!id || pending.id == id) jobs.push_back(pending.job.lock());
  }
  lock.unlock();
  // The latest first, or each would start as the one before it ends.
  for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
    if (*job) caller_.service.scheduler().Cancel(**job, CancelledInference());
  }
}

}  // namespace ethosu::daemon
