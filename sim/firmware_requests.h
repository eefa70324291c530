// The requests of Arm's and NXP's drivers as raw numbers, which owe nothing to the HAL's types.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "sim/kernel.h"
#include "sim/message.h"

namespace ethosu::sim::requests {

inline constexpr uint32_t kPing = 0x00000100;
inline constexpr uint32_t kVersion = 0x00000101;
inline constexpr uint32_t kCapabilities = 0x80340102;
inline constexpr uint32_t kBufferCreate = 0x80040110;
inline constexpr uint32_t kBufferSet = 0x80080111;
inline constexpr uint32_t kBufferGet = 0x40080112;
inline constexpr uint32_t kNetworkCreate = 0x80080120;
inline constexpr uint32_t kCancel = 0x80040132;
inline constexpr uint32_t kInvoke = 0x80300133;

// What differs between the interfaces: requests, and offsets in their structures.
struct Dialect {
  uint32_t network_info, inference_create, inference_status;
  size_t real_buffer_limit;
  size_t counter_slots;
  size_t mode, counters;  // In INFERENCE_CREATE.
  size_t counts, cycles;  // In INFERENCE_STATUS.
};
inline constexpr std::array<Dialect, 3> kDialects = {{
    {0x80A80121, 0x80AC0130, 0x80500131, 16, 8, 0, 136, 40, 72},
    {0x862C0121, 0x80A00130, 0x80300131, 4, 4, 136, 140, 24, 40},
    {0x862C0121, 0x81B00130, 0x80300131, 4, 4, 408, 412, 24, 40},
}};
inline constexpr size_t kInputList = 0;
inline constexpr size_t kOutputList = 68;
inline constexpr size_t kMemoryLayout = 136;
inline constexpr size_t kInputRanges = kMemoryLayout + 8;
inline constexpr size_t kOutputRanges = kMemoryLayout + 140;
inline constexpr uint32_t kListLength = 16;

enum JobStatus : uint32_t { kOk, kError, kRunning, kRejected, kAborted, kAborting };

inline constexpr size_t kDescriptionBytes = 32;

// The model has at most kListLength inputs, and as many outputs.
void WriteNetworkInfo(const ModelDescription& model, hal::Interface kernel, Structure& info);

// The interface that a request was meant for, if it shows that this is not `own`.
std::optional<hal::Interface> OtherInterfaceOf(uint32_t request, hal::Interface own);

}  // namespace ethosu::sim::requests
