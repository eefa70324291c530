// The protocol's calls besides inference.
#pragma once

#include "daemon/api/calls.h"
#include "inference/service.pb.h"

namespace ethosu::daemon::open_inference {

Status ServerLive(const Caller& caller, inference::Nothing& request,
                  inference::ServerLiveResponse& response);
Status ServerReady(const Caller& caller, inference::Nothing& request,
                   inference::ReadyResponse& response);
Status ServerMetadata(const Caller& caller, inference::Nothing& request,
                      inference::ServerMetadataResponse& response);

// A chore of kTransfer.
Status ModelStatistics(const Caller& caller, inference::ModelRequest& request,
                       inference::ModelStatisticsResponse& response);

// These are chores of kLoad.
Status ModelReady(const Caller& caller, inference::ModelRequest& request,
                  inference::ReadyResponse& response);
Status ModelMetadata(const Caller& caller, inference::ModelRequest& request,
                     inference::ModelMetadataResponse& response);
Status ModelConfig(const Caller& caller, inference::ModelRequest& request,
                   inference::ModelConfigResponse& response);
Status RepositoryIndex(const Caller& caller, inference::RepositoryIndexRequest& request,
                       inference::RepositoryIndexResponse& response);
Status RepositoryModelLoad(const Caller& caller, inference::RepositoryModelRequest& request,
                           inference::RepositoryModelResponse& response);
Status RepositoryModelUnload(const Caller& caller, inference::RepositoryModelRequest& request,
                             inference::RepositoryModelResponse& response);

}  // namespace ethosu::daemon::open_inference
