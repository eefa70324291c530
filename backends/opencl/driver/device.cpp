#include "backends/opencl/driver/device.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "common/integer_math.h"

namespace ethosu::opencl {
namespace {

constexpr size_t kSmallGroup = 64;

struct Candidate {
  const Api* api;
  cl_device_id id;

  // Zero if the device does not say.
  template <class T>
  T Number(cl_device_info what) const {
    T value{};
    api->GetDeviceInfo(id, what, sizeof value, &value, nullptr);
    return value;
  }

  std::string Text(cl_device_info what) const {
    return QueryText([&](size_t size, char* text, size_t* needed) {
      return api->GetDeviceInfo(id, what, size, text, needed);
    });
  }

  bool is_gpu() const { return (Number<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0; }
};

// All that `list(capacity, items, count)` has. A failure means none.
template <class Item, class List>
std::vector<Item> ListAll(const List& list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Item> items(count);
  if (list(count, items.data(), nullptr) != CL_SUCCESS) return {};
  return items;
}

// Empty for a device that will do.
std::string_view WhyUnusable(const Candidate& device) {
  if (!device.Number<cl_bool>(CL_DEVICE_AVAILABLE)) return "is not available";
  if (device.Text(CL_DEVICE_VERSION) < "OpenCL 1.2") return "is older than OpenCL 1.2";
  // The embedded profile promises neither 64-bit integers nor floats that round to nearest.
  if (device.Text(CL_DEVICE_PROFILE) != "FULL_PROFILE") return "has only the embedded profile";
  if (!device.Number<cl_bool>(CL_DEVICE_ENDIAN_LITTLE)) return "is big-endian";
  if (device.Number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE) < kSmallGroup)
    return "has too small work-groups";
  return {};
}

Result<Candidate> Choose(const Api& api, const std::string& wanted) {
  const auto platforms = ListAll<cl_platform_id>(api.GetPlatformIDs);
  if (platforms.empty()) return Unavailable("the OpenCL library finds no driver");
  std::vector<Candidate> usable;
  std::string reasons;
  for (cl_platform_id platform : platforms) {
    const auto list = [&](cl_uint capacity, cl_device_id* ids, cl_uint* count) {
      return api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, capacity, ids, count);
    };
    for (cl_device_id id : ListAll<cl_device_id>(list)) {
      const Candidate device{&api, id};
      const std::string name = device.Text(CL_DEVICE_NAME);
      const std::string reason = name.find(wanted) == std::string::npos
                                     ? fmt::format("does not have '{}' in its name", wanted)
                                     : std::string(WhyUnusable(device));
      if (reason.empty()) usable.push_back(device);
      reasons += fmt::format("{}{} {}", reasons.empty() ? "" : "; ", name, reason);
    }
  }
  if (reasons.empty()) return Unavailable("no OpenCL driver has a device that this user can open");
  if (usable.empty()) return Unavailable("no OpenCL device will do: {}", reasons);
  const auto gpu = std::ranges::find_if(usable, &Candidate::is_gpu);
  return gpu != usable.end() ? *gpu : usable.front();
}

bool HasNvidiaDot(const Candidate& device) {
  constexpr cl_device_info kComputeCapabilityMajor = 0x4000;
  return device.Text(CL_DEVICE_EXTENSIONS).find("cl_nv_compiler_options") != std::string::npos &&
         device.Number<cl_uint>(kComputeCapabilityMajor) >= 7;
}

DeviceTraits TraitsOf(const Candidate& device) {
  constexpr int64_t kItemsPerUnit = 512;
  constexpr int64_t kWorkPerCycle = 16;
  constexpr cl_uint kLeastMegahertz = 500;  // Some drivers do not know their clock.
  const int64_t units = std::max(device.Number<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
  const int64_t megahertz =
      std::max(device.Number<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY), kLeastMegahertz);
  // On Mali, which has no local memory of its own, only small groups suit every kernel.
  const bool large_groups =
      device.Number<cl_device_local_mem_type>(CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL &&
      device.Number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE) >= 2 * kSmallGroup;
  return {.group_bits = std::countr_zero(large_groups ? 2 * kSmallGroup : kSmallGroup),
          .busy_items = units * kItemsPerUnit,
          .batch_work = units * megahertz * 1000 * kWorkPerCycle,
          .max_buffer_bytes = static_cast<size_t>(
              std::min<cl_ulong>(device.Number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE), INT32_MAX)),
          .nvidia_dot = HasNvidiaDot(device)};
}

}  // namespace

Result<std::unique_ptr<const Device>> Device::Open(const std::string& library,
                                                   const std::string& name) {
  auto device = std::make_unique<Device>();
  ETHOSU_ASSIGN(device->api_, Api::Load(library));
  const Api& api = device->api_;
  ETHOSU_ASSIGN(const Candidate chosen, Choose(api, name));
  device->id_ = chosen.id;
  device->traits_ = TraitsOf(chosen);
  device->description_ =
      fmt::format("{} ({}, driver {})", chosen.Text(CL_DEVICE_NAME),
                  chosen.is_gpu() ? "GPU" : "not a GPU", chosen.Text(CL_DRIVER_VERSION));
  const std::string doing = "opening " + device->description_;
  ETHOSU_ASSIGN(device->context_, Create(doing, api.ReleaseContext, api.CreateContext, nullptr, 1,
                                         &chosen.id, nullptr, nullptr));
  const auto queue = [&](cl_command_queue_properties properties) {
    return Create(doing, api.ReleaseCommandQueue, api.CreateCommandQueue, device->context(),
                  chosen.id, properties);
  };
  ETHOSU_ASSIGN(device->queue_, queue(0));
  ETHOSU_ASSIGN(device->timed_queue_, queue(CL_QUEUE_PROFILING_ENABLE));
  return device;
}

Result<DeviceBuffer> Device::Allocate(size_t bytes, MemoryBudget& budget,
                                      std::string_view purpose) const {
  return Allocate(CL_MEM_READ_WRITE, bytes, budget, purpose);
}

Result<PinnedMemory> Device::Pin(size_t bytes, MemoryBudget& budget,
                                 std::string_view purpose) const {
  ETHOSU_ASSIGN(DeviceBuffer buffer, Allocate(CL_MEM_ALLOC_HOST_PTR, bytes, budget, purpose));
  cl_mem memory = buffer.memory.get();
  cl_int code = CL_SUCCESS;
  void* data = api_.EnqueueMapBuffer(queue(), memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                     buffer.reservation.bytes(), 0, nullptr, nullptr, &code);
  ETHOSU_TRY(Check(code, "mapping memory"));
  return PinnedMemory{std::move(buffer), {static_cast<std::byte*>(data), {this, memory}}};
}

void PinnedMemory::Unmapper::operator()(std::byte* data) const {
  device->api().EnqueueUnmapMemObject(device->queue(), memory, data, 0, nullptr, nullptr);
  // Or else the buffer would stay until the next run.
  device->api().Flush(device->queue());
}

Result<DeviceBuffer> Device::Allocate(cl_mem_flags flags, size_t bytes, MemoryBudget& budget,
                                      std::string_view purpose) const {
  constexpr cl_uint kZero = 0;
  bytes = RoundUp(std::max<size_t>(bytes, 1), sizeof kZero);
  if (bytes > traits_.max_buffer_bytes) {
    return Unsupported("{} would take {} bytes, and the device's limit is {}", purpose, bytes,
                       traits_.max_buffer_bytes);
  }
  const std::string doing = fmt::format("allocating {} bytes for {}", bytes, purpose);
  DeviceBuffer buffer;
  ETHOSU_ASSIGN(buffer.reservation, budget.Reserve(bytes, purpose));
  ETHOSU_ASSIGN(buffer.memory, Create(doing, api_.ReleaseMemObject, api_.CreateBuffer, context(),
                                      flags, bytes, nullptr));
  // Drivers put off allocating until the first use.
  ETHOSU_TRY(Check(api_.EnqueueFillBuffer(queue(), buffer.memory.get(), &kZero, sizeof kZero, 0,
                                          bytes, 0, nullptr, nullptr),
                   doing));
  ETHOSU_TRY(Check(api_.Finish(queue()), doing));
  return buffer;
}

}  // namespace ethosu::opencl
