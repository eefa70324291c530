// What the daemon holds for one of the program's networks. Failures are thrown, as ethosu::Error.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ethosu/inference.h"
#include "sim/message.h"

namespace ethosu::cli {

// What all the networks of the emulated NPU have in common.
struct NpuContext {
  Device device;
  hal::Interface kernel;
  std::string label;
  std::vector<std::byte> fast_memory;  // It keeps what each job leaves in it.
};

// For one job at a time.
class LoadedNetwork {
 public:
  virtual ~LoadedNetwork() = default;

  // Whether the message's buffers still hold what was loaded. A program may rewrite them.
  virtual bool Matches(const sim::InferenceMessage& message) const = 0;
  virtual Inference Start(const sim::InferenceMessage& message,
                          const InferenceOptions& options) = 0;
  // After a success, writes the results to the message's buffers.
  virtual void Finish(const Inference& inference, sim::InferenceMessage& message) = 0;
  // Null for a single operator.
  virtual const sim::ModelDescription* description() const { return nullptr; }
};

// A whole .tflite file, or one operator's payload, as the message says.
std::shared_ptr<LoadedNetwork> LoadNetwork(NpuContext& context,
                                           const sim::InferenceMessage& message);

}  // namespace ethosu::cli
