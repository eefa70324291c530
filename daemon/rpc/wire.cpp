#include "daemon/rpc/wire.h"

#include <grpcpp/support/proto_buffer_reader.h>

#include "daemon/api/structure_limit.h"
#include "ethosu/v1/ethosu.pb.h"

namespace ethosu::daemon {
namespace {

Status Check(grpc::ByteBuffer& bytes, const google::protobuf::Message& request) {
  grpc::ProtoBufferReader reader(&bytes);
  return CheckStructure(reader, bytes.Length(), request);
}

bool Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request) {
  grpc::ProtoBufferReader reader(&bytes);
  // Told the size, the parser allocates a large field once.
  return reader.status().ok() &&
         request.ParseFromBoundedZeroCopyStream(&reader, static_cast<int>(bytes.Length()));
}

}  // namespace

Status ParseRequest(grpc::ByteBuffer& bytes, google::protobuf::Message& request) {
  Status status = Check(bytes, request);
  if (status.ok() && !Parse(bytes, request)) {
    status = InvalidArgument("the request is not a valid {}", std::string(request.GetTypeName()));
  }
  bytes.Clear();
  return status;
}

bool AsksForHaste(grpc::ByteBuffer& bytes, const google::protobuf::Descriptor& type) {
  const google::protobuf::FieldDescriptor* const field = type.FindFieldByName("priority");
  if (!field) return false;
  grpc::ProtoBufferReader reader(&bytes);
  return PeekNumber(reader, field->number()) > v1::PRIORITY_NORMAL;
}

grpc::ByteBuffer Serialize(const google::protobuf::Message& message) {
  const grpc::Slice slice(message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  return {&slice, 1};
}

}  // namespace ethosu::daemon
