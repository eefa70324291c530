#include "daemon/open_inference/exchange.h"

#include <thread>

namespace ethosu::daemon::open_inference {
namespace {

using inference::InferParameter;

// No further request is read while so many wait for their answers, or for their turn to leave.
constexpr size_t kWindow = 64;
constexpr size_t kLongestId = 1024;

struct Parameters {
  InferenceRequest terms;
  std::string tensors_hash;
  std::string sequence;  // Empty for none.
  bool starts = false;
  bool ends = false;
};

Result<uint64_t> Count(const InferParameter& value) {
  if (value.has_uint64_param()) return value.uint64_param();
  if (value.has_int64_param() && value.int64_param() >= 0) return value.int64_param();
  return InvalidArgument("it must be a whole number, and not negative");
}

Result<bool> Flag(const InferParameter& value) {
  if (value.has_bool_param()) return value.bool_param();
  return InvalidArgument("it must be true or false");
}

Result<std::string> Text(const InferParameter& value) {
  if (value.has_string_param() && value.string_param().size() <= kLongestId) {
    return value.string_param();
  }
  return InvalidArgument("it must be a text of at most {} bytes", kLongestId);
}

Result<std::string> SequenceId(const InferParameter& value) {
  if (value.has_string_param()) return Text(value);
  ETHOSU_ASSIGN(const uint64_t id, Count(value));
  return id == 0 ? std::string() : std::to_string(id);
}

// Level 1 is the caller's highest class, and each further level one class lower.
std::optional<Priority> PriorityOf(uint64_t level, Priority highest) {
  if (level == 0) return {};
  const auto top = static_cast<uint64_t>(highest);
  return static_cast<Priority>(top - std::min(top, level - 1));
}

// Clients send parameters that are meant for other servers, so unknown ones are passed over.
Status ReadParameter(const std::string& key, const InferParameter& value, const Account& account,
                     Parameters& parameters) {
  if (key == "priority") {
    ETHOSU_ASSIGN(const uint64_t level, Count(value));
    parameters.terms.priority = PriorityOf(level, account.policy().max_priority);
  } else if (key == "timeout") {
    ETHOSU_ASSIGN(const uint64_t microseconds, Count(value));
    if (microseconds > 0) parameters.terms.deadline = After(microseconds);
  } else if (key == "sequence_id") {
    ETHOSU_ASSIGN(parameters.sequence, SequenceId(value));
  } else if (key == "sequence_start") {
    ETHOSU_ASSIGN(parameters.starts, Flag(value));
  } else if (key == "sequence_end") {
    ETHOSU_ASSIGN(parameters.ends, Flag(value));
  } else if (key == "tensors_hash") {
    ETHOSU_ASSIGN(parameters.tensors_hash, Text(value));
  }
  return {};
}

Result<Parameters> ReadParameters(const inference::ModelInferRequest& request,
                                  const Account& account) {
  Parameters parameters;
  for (const auto& item : request.parameters()) {
    const Status read = ReadParameter(item.first, item.second, account, parameters);
    if (!read.ok()) return read.In("the parameter " + item.first);
  }
  if ((parameters.starts || parameters.ends) && parameters.sequence.empty()) {
    return InvalidArgument("sequence_start and sequence_end need a sequence_id");
  }
  return parameters;
}

}  // namespace

// A request on its way to the queue.
struct Exchange::Asked {
  std::shared_ptr<InferenceStream> stream;
  uint64_t number = 0;
  inference::ModelInferRequest request;
  Parameters parameters;
  size_t bytes = 0;

  void Refuse(const Status& refusal) const { stream->Accept(number, {}, refusal, false); }

  // With the lengths, no choice of name and id gives another owner's handle.
  std::string SequenceHandle(const Principal& principal) const {
    const std::string& name = request.model_name();
    return fmt::format("{}-/sequence/{}:{}/{}:{}/{}", Network::kKind, name.size(), name,
                       parameters.sequence.size(), parameters.sequence, principal.owner);
  }
};

std::shared_ptr<InferenceStream> Exchange::Open(TimePoint deadline) {
  auto stream = std::make_shared<InferenceStream>(caller_, deadline, shared_from_this());
  stream_ = stream;
  return stream;
}

void Exchange::Accept(inference::ModelInferRequest& request, bool may_block) {
  const auto asked = std::make_shared<Asked>(Asked{stream()});
  asked->request.Swap(&request);
  std::unique_lock lock(mutex_);
  asked->number = first_number_ + slots_.size();
  Slot& slot = slots_.emplace_back();
  if (asked->request.id().size() <= kLongestId) slot.id = asked->request.id();
  lock.unlock();
  if (const Status status = Resolve(asked, may_block); !status.ok()) asked->Refuse(status);
}

// Finds the network, which may have to be loaded first.
Status Exchange::Resolve(const std::shared_ptr<Asked>& asked, bool may_block) {
  const inference::ModelInferRequest& request = asked->request;
  const Principal& principal = *caller_.principal;
  if (request.id().size() > kLongestId) {
    return InvalidArgument("a request's id has at most {} bytes", kLongestId);
  }
  ETHOSU_TRY(CheckVersion(request.model_name(), request.model_version()));
  ETHOSU_ASSIGN(asked->parameters, ReadParameters(request, principal.account));
  if (!asked->parameters.sequence.empty() && !asked->parameters.starts) {
    const auto sequence =
        caller_.service.objects().Find<Network>(principal.owner, asked->SequenceHandle(principal));
    if (sequence.ok()) return Route(asked, *sequence, may_block);
  }
  asked->bytes = request.ByteSizeLong();
  const auto use = [this, asked, may_block,
                    asker = std::this_thread::get_id()](const Result<Held<Network>>& network) {
    const bool here = may_block && std::this_thread::get_id() == asker;
    const Status status = network.ok() ? Route(asked, *network, here) : network.status();
    if (!status.ok()) asked->Refuse(status);
  };
  caller_.service.WithServedNetwork(caller_.principal, request.model_name(), asked->bytes, use,
                                    asked->parameters.tensors_hash);
  return {};
}

// A model without state has no use for sequences.
Status Exchange::Route(const std::shared_ptr<Asked>& asked, const Held<Network>& network,
                       bool may_block) {
  Network& found = *network.object;
  const Parameters& parameters = asked->parameters;
  ETHOSU_TRY(Bind(*asked, found));
  if (parameters.sequence.empty() || !found.plan().stateful() || found.keeps_state()) {
    Start(*asked, network, may_block);
    return {};
  }
  if (!parameters.starts) {
    return FailedPrecondition(
        "sequence {} is not under way: it had no sequence_start, it ended or expired, or the "
        "daemon restarted",
        parameters.sequence);
  }
  return caller_.service.Defer(
      Chore::kLoad, found.account(), asked->bytes, [this, asked, source = network.object] {
        if (const Status status = BeginSequence(*asked, *source); !status.ok()) {
          asked->Refuse(status);
        }
      });
}

Status Exchange::Bind(Asked& asked, Network& network) {
  auto inputs = TakeInputs(asked.request, network.plan().inputs());
  auto outputs = ChooseOutputs(asked.request, network.plan().outputs());
  if (!inputs.ok() || !outputs.ok()) {
    network.RecordRefusal();
    return ExplainRefusal(network, inputs.ok() ? outputs.status() : inputs.status());
  }
  asked.parameters.terms.inputs = std::move(*inputs);
  Slot& slot = SlotOf(asked.number);
  slot.model = asked.request.model_name();
  slot.outputs = std::move(*outputs);
  return {};
}

// It takes the place of any sequence of that id.
Status Exchange::BeginSequence(Asked& asked, const Network& source) {
  const Principal& principal = *caller_.principal;
  Held<Network> sequence{asked.SequenceHandle(principal)};
  Result<std::shared_ptr<Network>> forked = caller_.service.maker().Fork(source);
  ETHOSU_TRY(forked.status().In("each sequence is a network"));
  sequence.object = std::move(*forked);
  ETHOSU_TRY(
      caller_.service.objects().Add(principal.owner, {sequence.handle, {}, sequence.object}));
  Start(asked, sequence, /*may_block=*/false);
  return {};
}

void Exchange::Start(Asked& asked, const Held<Network>& network, bool may_block) {
  if (asked.parameters.ends && network.object->keeps_state()) ending_ = network;
  asked.stream->Accept(asked.number, network.handle, std::move(asked.parameters.terms), may_block);
}

// A deque's other items stay where they are as slots come and go.
Exchange::Slot& Exchange::SlotOf(uint64_t number) {
  const std::lock_guard lock(mutex_);
  return slots_[number - first_number_];
}

void Exchange::ReadyForNext() {
  if (const Held<Network> ended = std::exchange(ending_, {}); ended.object) {
    caller_.service.objects().Replace(ended.handle, *ended.object, nullptr);
  }
  std::unique_lock lock(mutex_);
  paused_ = slots_.size() >= kWindow;
  if (paused_) return;
  lock.unlock();
  ReadNext();
}

void Exchange::Finish(uint64_t number, InferenceResult result) {
  Answer answer{result.status, {}, std::move(result.memory)};
  if (result.status.ok()) {
    Slot& slot = SlotOf(number);
    inference::ModelInferResponse& response = answer.response;
    response.set_model_name(std::move(slot.model));
    response.set_model_version(std::string(kVersion));
    auto& parameters = *response.mutable_parameters();
    parameters["model_hash"].set_string_param(result.network->model_hash);
    if (result.superseded) parameters["superseded"].set_bool_param(true);
    PutOutputs(result, slot.outputs, response);
  }
  // A client that sends its next request on this answer must find the place free.
  result.ticket.reset();
  Deliver(number, std::move(answer));
}

void Exchange::Reject(uint64_t number, const Status& refusal) {
  ending_ = {};
  Deliver(number, {Status(refusal.code(), MessageOf(refusal))});
}

void Exchange::Deliver(uint64_t number, Answer answer) {
  std::unique_lock lock(mutex_);
  slots_[number - first_number_].answer = std::move(answer);
  for (; !slots_.empty() && slots_.front().answer; slots_.pop_front(), ++first_number_) {
    Slot& slot = slots_.front();
    slot.answer->response.set_id(std::move(slot.id));
    Send(std::move(*slot.answer));
  }
  if (!paused_ || slots_.size() >= kWindow) return;
  paused_ = false;
  lock.unlock();
  ReadNext();
}

}  // namespace ethosu::daemon::open_inference
