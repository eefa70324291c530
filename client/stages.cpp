#include "client/stages.h"

#include <algorithm>

#include "common/integer_math.h"

namespace ethosu {
inline namespace client {
namespace detail {
namespace {

// Each counts against the user's quotas for as long as the network lives.
constexpr int kMostStages = 4;
// Less passes through the rings as quickly.
constexpr size_t kLeastBytes = 4 << 10;

}  // namespace

std::span<const std::byte> Stages::Stage::output(size_t index) const {
  const Place& place = owner_->outputs_[index];
  return memory_.bytes().subspan(place.offset, place.size);
}

void Stages::GiveBack::operator()(Stage* stage) const {
  const std::lock_guard lock(stage->owner_->mutex_);
  stage->owner_->free_.emplace_back(stage);
}

Stages::Stages(std::shared_ptr<Connection> connection, const NetworkInfo& network, bool shared)
    : connection_(std::move(connection)), left_to_create_(shared ? kMostStages : 0) {
  const auto lay_out = [this](const std::vector<TensorInfo>& tensors, std::vector<Place>& places) {
    for (const TensorInfo& tensor : tensors) {
      places.push_back({size_, tensor.byte_size});
      size_ += RoundUp(tensor.byte_size, Buffer::kAlignment);
    }
  };
  lay_out(network.inputs, inputs_);
  lay_out(network.outputs, outputs_);
}

Stages::Lease Stages::Take(Request& request) {
  size_t bytes = 0;
  for (const Request::Tensor& input : request.inputs) bytes += input.data.size();
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (request.outputs[i].buffer.empty()) bytes += outputs_[i].size;
  }
  Lease stage = bytes >= kLeastBytes ? Find() : nullptr;
  if (!stage) return stage;

  const std::string& handle = stage->remote_->handle();
  char* const memory = reinterpret_cast<char*>(stage->memory_.bytes().data());
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Request::Tensor& input = request.inputs[i];
    if (input.data.empty()) continue;
    input.data.copy(memory + inputs_[i].offset, input.data.size());
    input = {handle, inputs_[i].offset};
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Request::Tensor& output = request.outputs[i];
    if (output.buffer.empty() && outputs_[i].size > 0) output = {handle, outputs_[i].offset};
  }
  return stage;
}

Stages::Lease Stages::Find() {
  std::unique_lock lock(mutex_);
  if (!free_.empty()) {
    Lease stage(free_.back().release());
    free_.pop_back();
    return stage;
  }
  if (left_to_create_ == 0) return nullptr;
  --left_to_create_;
  lock.unlock();
  // Where the quotas have no room, the tensors go through the rings.
  Result<std::unique_ptr<Stage>> created = Create();
  return Lease(created.ok() ? created->release() : nullptr);
}

Result<std::unique_ptr<Stages::Stage>> Stages::Create() {
  auto stage = std::make_unique<Stage>();
  stage->owner_ = this;
  ETHOSU_ASSIGN(stage->remote_, RemoteBuffer::Create(connection_, size_, Memory::kHost));
  ETHOSU_ASSIGN(stage->memory_, stage->remote_->Map());
  if (stage->memory_.bytes().size() != size_) return Internal("the buffer has the wrong size");
  return stage;
}

}  // namespace detail
}  // namespace client
}  // namespace ethosu
