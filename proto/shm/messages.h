// What goes through the rings. Fields mean what their namesakes in ethosu.proto do.
//
// Protocol Buffers would cost as much as all the rest of a request. A number here has its own size
// and the machine's byte order, and a list or text follows its 32-bit length. Nothing is padded.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/status.h"

namespace ethosu::shm {

// For the network that the pipe was opened for. It owns none of its text.
struct Request {
  // In a buffer if that is named. Otherwise an input has its data, and an output is to come back.
  struct Tensor {
    std::string_view buffer;
    uint64_t offset = 0;
    std::string_view data;
  };

  uint64_t id = 0;
  bool cancel = false;
  uint8_t priority = 0;
  bool replace_waiting = false;
  bool count_cycles = false;
  bool profile = false;
  uint64_t timeout_us = 0;
  std::vector<uint32_t> pmu_events;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

struct Response {
  // The numbers are those of the API's InferenceStatus.
  enum class Outcome : uint8_t { kOk = 1, kRejected = 3, kAborted = 4, kError = 5 };

  struct Output {
    std::vector<int32_t> shape;
    uint64_t byte_size = 0;
    std::string data;
  };

  struct Step {
    std::string operators;
    uint32_t index = 0;
    std::string backend;
    uint64_t time_ns = 0;
  };

  uint64_t id = 0;
  Outcome outcome = Outcome::kError;
  uint8_t error_code = 0;
  std::string error_message;
  std::vector<Output> outputs;
  uint64_t queue_ns = 0;
  uint64_t copy_ns = 0;
  uint64_t compute_ns = 0;
  bool superseded = false;
  std::string model_hash;
  std::vector<std::string> backends;
  uint64_t cycles = 0;
  std::vector<uint64_t> pmu_counts;
  std::vector<Step> profile;
};

// In a ring, this comes before each message, and carries its `id`.
struct Header {
  uint64_t id = 0;
  uint64_t size = 0;
};

// Sets `frame` to the header and the message.
void Encode(const Request& request, std::string& frame);
void Encode(const Response& response, std::string& frame);

// Set every field but `id`, from any bytes at all. A request then points into them.
Status Decode(std::string_view bytes, Request& request);
Status Decode(std::string_view bytes, Response& response);

}  // namespace ethosu::shm
