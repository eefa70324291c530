// Ties a call to its socket. All that gRPC tells of a call's connection is the name of its peer.
#pragma once

#include <optional>
#include <string_view>

#include "common/unique_fd.h"

namespace grpc {
class Server;
}

namespace ethosu::daemon {

// Has `server` serve a connected socket, without TLS.
void HandToGrpc(grpc::Server& server, UniqueFd socket);

// The descriptor that a ServerContext's peer() stands for. Nothing unless it went through
// HandToGrpc.
std::optional<int> DescriptorOfPeer(std::string_view peer);

}  // namespace ethosu::daemon
