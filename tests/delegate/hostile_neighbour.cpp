// Stands for a host program's own, incompatible, gRPC and Protocol Buffers.
#include <cstdlib>

extern "C" void grpc_init() { std::abort(); }

namespace google::protobuf {
void ShutdownProtobufLibrary() { std::abort(); }
namespace internal {
void VerifyVersion(int /*headers*/, int /*least*/, const char* /*file*/) { std::abort(); }
}  // namespace internal
}  // namespace google::protobuf
