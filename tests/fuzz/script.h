// The input of fuzz-requests, which is text. Each line is a Step:
//
//   Ethosu.RunInference w network: "$0" inputs { data: "#16" }
//
// In a request, "$N" stands for the Nth newest value that replies had in a field of that name,
// "@N" for a sample model, and "#N" for so many bytes.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <memory>
#include <string_view>
#include <vector>

namespace ethosu::fuzz {

// What the client does once it has sent the request.
enum class Manner : char {
  kWait = 'w',       // Ends its side, and reads every reply.
  kReadOne = 'r',    // Reads one reply, and leaves the call open.
  kLeaveOpen = 'o',  // The next request of a streaming method goes into a call that is open.
  kCancel = 'c',
  kGarble = 'g',  // As kWait, but with a byte of the serialised request changed.
};

struct Step {
  const google::protobuf::MethodDescriptor* method = nullptr;
  Manner manner = Manner::kWait;
  std::shared_ptr<google::protobuf::Message> request;
};

std::unique_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor& type);

// Leaves out the lines that make no sense.
std::vector<Step> ReadScript(std::string_view text);

}  // namespace ethosu::fuzz
