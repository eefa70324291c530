// Writes the OpenCL source of a group's kernels.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "backends/opencl/fusion.h"

namespace ethosu::opencl {

struct GeneratedKernel {
  std::string source;  // A whole program.
  std::vector<std::byte> arguments;
  size_t work_items = 0;  // Whole work-groups.
  int64_t work = 0;       // Of each work-item, in multiply-adds.
};

struct Surroundings {
  std::span<const Tensor> tensors;
  const Schedule& schedule;
  // Of the origins of all tensors in memory.
  const std::unordered_map<TensorId, Address>& addresses;
  const DeviceTraits& device;
  ConstantPool& constants;
};

Result<std::vector<GeneratedKernel>> Generate(const Group& group, const Surroundings& around);

}  // namespace ethosu::opencl
