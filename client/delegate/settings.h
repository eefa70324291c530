// The delegate's options: those of NXP's delegate, and ours.
#pragma once

#include <chrono>
#include <string_view>

#include "common/status.h"
#include "ethosu/device.h"
#include "ethosu/inference.h"

namespace ethosu::delegate {

struct Settings {
  DeviceOptions device;
  InferenceOptions inference;
  std::chrono::nanoseconds timeout = std::chrono::seconds(60);
};

Result<Settings> ReadSettings(const char* const* keys, const char* const* values, size_t count);

}  // namespace ethosu::delegate
