// Messages to and from gRPC's bytes.
#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/byte_buffer.h>

#include "common/status.h"

namespace ethosu::daemon {

// Empties `bytes`. Refuses a request that would take many times its size once parsed.
Status ParseRequest(grpc::ByteBuffer& bytes, google::protobuf::Message& request);

// Whether an unparsed request of `type` asks for more than the normal priority. It is quick.
bool AsksForHaste(grpc::ByteBuffer& bytes, const google::protobuf::Descriptor& type);

grpc::ByteBuffer Serialize(const google::protobuf::Message& message);

}  // namespace ethosu::daemon
