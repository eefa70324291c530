// Wraps a program for firmware, so that nothing else of a client's file ever reaches it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "hal/driver.h"

namespace ethosu::hal {

inline constexpr size_t kPayloadHeaderBytes = 32;

// In the COP1 format, which all firmware reads.
std::vector<std::byte> WritePayload(const Program& program);

// A .tflite with one `ethos-u` operator, which has the job's constants, inputs and outputs. It
// lists the operator's tensors as Vela does, and places those in scratch memory in the arena.
SharedBytes WriteModel(std::span<const std::byte> payload, const npu::Job& job);

// The same for a program, with these ranges of its scratch memory as inputs and outputs.
SharedBytes WriteModel(const Program& program, std::span<const npu::Placement> inputs,
                       std::span<const npu::Placement> outputs);

}  // namespace ethosu::hal
