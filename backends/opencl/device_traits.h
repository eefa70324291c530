#pragma once

#include <cstddef>
#include <cstdint>

namespace ethosu::opencl {

// What the choice of kernels needs to know of a device.
struct DeviceTraits {
  // All work-groups have one size, since some drivers compile a kernel again for each.
  int group_bits = 6;
  // So many work-items keep it busy.
  int64_t busy_items = 0;
  // About as many multiply-adds as it does in a millisecond.
  int64_t batch_work = 0;
  size_t max_buffer_bytes = 0;  // At most INT32_MAX, so that an address is an int.
  bool nvidia_dot = false;

  int group_size() const { return 1 << group_bits; }
};

}  // namespace ethosu::opencl
