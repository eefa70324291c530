#include <algorithm>
#include <cstring>

#include "daemon/api/calls.h"
#include "graph/tflite/packed_labels.h"

namespace ethosu::daemon {
namespace {

template <class T>
Result<Held<T>> Find(const Caller& caller, const std::string& handle) {
  return caller.service.objects().Find<T>(caller.principal->owner, handle);
}

template <class T>
Status Remove(const Caller& caller, const std::string& handle) {
  return caller.service.objects().Remove<T>(caller.principal->owner, handle);
}

template <class T, class Messages>
Status List(const Caller& caller, const std::string& session, Messages* messages) {
  ETHOSU_ASSIGN(const auto list,
                caller.service.objects().List<T>(caller.principal->owner, session));
  for (const Held<T>& held : list) Describe(held, *messages->Add());
  return {};
}

Status Write(const Buffer& buffer, uint64_t offset, const std::string& data) {
  ETHOSU_ASSIGN(const auto range, buffer.Range(offset, data.size()));
  ETHOSU_TRY(buffer.CheckWritable());
  ETHOSU_ASSIGN(const auto access, buffer.BeginAccess(/*to_write=*/true));
  std::memcpy(range.data(), data.data(), data.size());
  return {};
}

}  // namespace

Status LoadNetwork(const Caller& caller, v1::LoadNetworkRequest& request, v1::Network& response) {
  ETHOSU_ASSIGN(ModelSource source, TakeSource(request));
  ETHOSU_ASSIGN(const auto network,
                caller.service.LoadNetwork(*caller.principal, request.session(), std::move(source),
                                           OptionsOf(request)));
  Describe(network, response);
  DescribePlacement(network.object->plan(), response);
  if (!request.has_served_model()) return {};
  caller.service.serving().Bind(caller.principal, *network.object);
  const auto labels = PackedLabels(network.object->origin().file->span());
  response.mutable_labels()->assign(reinterpret_cast<const char*>(labels.data()), labels.size());
  return {};
}

Status UnloadNetwork(const Caller& caller, v1::UnloadNetworkRequest& request,
                     v1::UnloadNetworkResponse&) {
  return Remove<Network>(caller, request.network());
}

Status ListNetworks(const Caller& caller, v1::ListNetworksRequest& request,
                    v1::ListNetworksResponse& response) {
  return List<Network>(caller, request.session(), response.mutable_networks());
}

Status CreateBuffer(const Caller& caller, v1::CreateBufferRequest& request, v1::Buffer& response) {
  const uint64_t size = request.size() > 0 ? request.size() : request.data().size();
  if (request.data().size() > size) {
    return OutOfRange("{} bytes do not fit a buffer of {}", request.data().size(), size);
  }
  if (!v1::Memory_IsValid(request.memory())) {
    return InvalidArgument("there is no memory of kind {}", static_cast<int>(request.memory()));
  }
  std::optional<bool> on_device;
  if (request.memory() != v1::MEMORY_UNSPECIFIED) on_device = request.memory() == v1::MEMORY_DEVICE;
  ETHOSU_ASSIGN(const auto buffer,
                caller.service.CreateBuffer(*caller.principal, request.session(), size, on_device));
  Describe(buffer, response);
  return Write(*buffer.object, 0, request.data());
}

Status WriteBuffer(const Caller& caller, v1::WriteBufferRequest& request,
                   v1::WriteBufferResponse&) {
  ETHOSU_ASSIGN(const auto buffer, Find<Buffer>(caller, request.buffer()));
  return Write(*buffer.object, request.offset(), request.data());
}

Result<Reservation> ReadBuffer(const Caller& caller, v1::ReadBufferRequest& request,
                               v1::ReadBufferResponse& response) {
  ETHOSU_ASSIGN(const auto buffer, Find<Buffer>(caller, request.buffer()));
  const auto size = request.size() > 0 ? std::optional(request.size()) : std::nullopt;
  ETHOSU_ASSIGN(const auto range, buffer.object->Range(request.offset(), size));
  if (range.size() > kMaxReplyBytes) {
    return ResourceExhausted("{} bytes do not fit one reply; read them in parts", range.size());
  }
  ETHOSU_ASSIGN(Reservation charge,
                caller.principal->account.memory()->Reserve(range.size(), "the reply"));
  ETHOSU_ASSIGN(const auto access, buffer.object->BeginAccess(/*to_write=*/false));
  response.mutable_data()->assign(reinterpret_cast<const char*>(range.data()), range.size());
  return charge;
}

Status ReleaseBuffer(const Caller& caller, v1::ReleaseBufferRequest& request,
                     v1::ReleaseBufferResponse&) {
  return Remove<Buffer>(caller, request.buffer());
}

Status ListBuffers(const Caller& caller, v1::ListBuffersRequest& request,
                   v1::ListBuffersResponse& response) {
  return List<Buffer>(caller, request.session(), response.mutable_buffers());
}

Result<InferenceReply> CollectInference(const Caller& caller, const std::string& handle) {
  ETHOSU_ASSIGN(const auto submission, Find<Submission>(caller, handle));
  if (std::optional<InferenceResult> result = submission.object->TakeResult()) {
    ETHOSU_TRY(Remove<Submission>(caller, handle));
    return ReplyOf(std::move(*result), submission.object->id());
  }
  InferenceReply reply;
  reply.response.set_id(submission.object->id());
  reply.response.set_status(v1::INFERENCE_STATUS_RUNNING);
  return reply;
}

Status CancelInference(const Caller& caller, v1::CancelInferenceRequest& request,
                       v1::CancelInferenceResponse& response) {
  ETHOSU_ASSIGN(const auto submission, Find<Submission>(caller, request.inference()));
  response.set_cancelled(submission.object->Cancel());
  return request.release() ? Remove<Submission>(caller, request.inference()) : Status();
}

}  // namespace ethosu::daemon
