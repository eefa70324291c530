#pragma once

#include <google/protobuf/io/zero_copy_stream.h>
#include <google/protobuf/message.h>

#include "common/status.h"

namespace ethosu::daemon {

// Refuses `size` serialised bytes that would take many times that once parsed into `request`. Every
// transport calls this before it parses.
Status CheckStructure(google::protobuf::io::ZeroCopyInputStream& bytes, size_t size,
                      const google::protobuf::Message& request);

// The value of a serialised message's integer field, or 0 if that is not among its first fields.
uint64_t PeekNumber(google::protobuf::io::ZeroCopyInputStream& bytes, int field);

}  // namespace ethosu::daemon
