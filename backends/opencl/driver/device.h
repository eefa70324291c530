#pragma once

#include <memory>
#include <string>

#include "backends/opencl/device_traits.h"
#include "backends/opencl/driver/api.h"
#include "common/memory_budget.h"

namespace ethosu::opencl {

class Device;

struct DeviceBuffer {
  Reservation reservation;
  Handle<cl_mem> memory;
};

// Host memory that the driver has pinned, and so can copy to and from at once.
struct PinnedMemory {
  struct Unmapper {
    const Device* device;
    cl_mem memory;
    void operator()(std::byte* data) const;
  };

  DeviceBuffer buffer;
  std::unique_ptr<std::byte, Unmapper> data;
};

// One OpenCL device with its context. Thread-safe.
class Device {
 public:
  // Of the usable devices whose names contain `name`, takes the first GPU, or else the first.
  static Result<std::unique_ptr<const Device>> Open(const std::string& library,
                                                    const std::string& name);

  const Api& api() const { return api_; }
  cl_device_id id() const { return id_; }
  cl_context context() const { return context_.get(); }
  // Both run their commands in order. Timing them costs time.
  cl_command_queue queue(bool timed = false) const { return (timed ? timed_queue_ : queue_).get(); }
  const DeviceTraits& traits() const { return traits_; }
  // It names the driver's version too.
  const std::string& description() const { return description_; }

  // Zeroed, and really allocated. A size that the device cannot address is kUnimplemented.
  Result<DeviceBuffer> Allocate(size_t bytes, MemoryBudget& budget, std::string_view purpose) const;
  Result<PinnedMemory> Pin(size_t bytes, MemoryBudget& budget, std::string_view purpose) const;

 private:
  Result<DeviceBuffer> Allocate(cl_mem_flags flags, size_t bytes, MemoryBudget& budget,
                                std::string_view purpose) const;

  Api api_;
  cl_device_id id_ = nullptr;
  Handle<cl_context> context_;
  Handle<cl_command_queue> queue_;
  Handle<cl_command_queue> timed_queue_;
  DeviceTraits traits_;
  std::string description_;
};

}  // namespace ethosu::opencl
