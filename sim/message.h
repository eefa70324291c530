// What Arm's and NXP's drivers and their firmware say to each other, and how the firmware reads it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/tensor_type.h"
#include "hal/driver.h"

namespace ethosu::sim {

using Bytes = std::span<std::byte>;

enum class Outcome : uint8_t { kOk, kError, kRejected, kAborted };

// For the firmware's own use. It lasts as long as the network, and its last inference.
struct NetworkMemo {
  std::shared_ptr<void> kept;
};

struct InferenceMessage {
  // The buffers' windows, and for an output the room after its window.
  Bytes network;
  std::vector<Bytes> inputs;
  std::vector<Bytes> outputs;
  std::shared_ptr<NetworkMemo> memo;
  bool operator_mode = false;  // NXP's: the network is a payload, not a .tflite.
  uint32_t constants_offset = 0;
  uint32_t arena_offset = 0;
  hal::CounterChoice counters;  // An event for each slot, and 0 where it is off.

  // The firmware cuts `outputs` to what it wrote before it replies. Holds the buffers until then.
  std::function<void(Outcome, const hal::Counts&, const InferenceMessage&)> reply;
};

// The functions below fail with kDataLoss where real firmware would reach other memory.

struct OperatorMemory {
  Bytes arena;
  std::optional<Bytes> constants;
  size_t fast_scratch_bytes = 0;  // Where the message says.
};

Result<OperatorMemory> FindOperatorMemory(hal::Interface kernel, const InferenceMessage& message);

// For a whole model, NXP's first buffer is the arena. The others each hold an input.
Result<Bytes> FindModelArena(const InferenceMessage& message);

// Where the inputs that have these sizes are. Empty if the program has put them in the arena.
Result<std::span<const Bytes>> FindInputBuffers(hal::Interface kernel,
                                                const InferenceMessage& message,
                                                std::span<const size_t> sizes);

// Copies a model's outputs to the message's buffers, if it has any.
Status AppendOutputs(hal::Interface kernel, std::span<const std::span<const std::byte>> outputs,
                     InferenceMessage& message);

// The answer to NETWORK_INFO.
struct ModelDescription {
  struct Port {
    uint32_t type = 0;  // TFLite's code.
    Shape shape;
    size_t bytes = 0;
    std::optional<uint32_t> arena_offset;
  };

  std::string text;
  bool compiled = false;  // By Vela.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

// With the shapes that the file has.
Result<ModelDescription> DescribeModel(std::span<const std::byte> file);

}  // namespace ethosu::sim
