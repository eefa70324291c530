// The API's calls that have their answer when they return. Requests give up their bytes.
#pragma once

#include "daemon/api/messages.h"

namespace ethosu::daemon {

struct Caller {
  Service& service;
  std::shared_ptr<const Principal> principal;
};

// `action` completes "only an administrator may".
Status RequireAdministrator(const Principal& principal, std::string_view action);

Status GetCapabilities(const Caller& caller, v1::GetCapabilitiesRequest& request,
                       v1::GetCapabilitiesResponse& response);
Status GetUsage(const Caller& caller, v1::GetUsageRequest& request, v1::GetUsageResponse& response);

Status LoadNetwork(const Caller& caller, v1::LoadNetworkRequest& request, v1::Network& response);
Status UnloadNetwork(const Caller& caller, v1::UnloadNetworkRequest& request,
                     v1::UnloadNetworkResponse& response);
Status ListNetworks(const Caller& caller, v1::ListNetworksRequest& request,
                    v1::ListNetworksResponse& response);

Status CreateBuffer(const Caller& caller, v1::CreateBufferRequest& request, v1::Buffer& response);
Status WriteBuffer(const Caller& caller, v1::WriteBufferRequest& request,
                   v1::WriteBufferResponse& response);
// The result is the charge for the response's memory.
Result<Reservation> ReadBuffer(const Caller& caller, v1::ReadBufferRequest& request,
                               v1::ReadBufferResponse& response);
Status ReleaseBuffer(const Caller& caller, v1::ReleaseBufferRequest& request,
                     v1::ReleaseBufferResponse& response);
Status ListBuffers(const Caller& caller, v1::ListBuffersRequest& request,
                   v1::ListBuffersResponse& response);

// WaitInference without the waiting.
Result<InferenceReply> CollectInference(const Caller& caller, const std::string& handle);
Status CancelInference(const Caller& caller, v1::CancelInferenceRequest& request,
                       v1::CancelInferenceResponse& response);

}  // namespace ethosu::daemon
