#include "backends/opencl/constant_pool.h"

#include <algorithm>

#include "backends/backend.h"
#include "common/integer_math.h"

namespace ethosu::opencl {

Status ConstantPool::Grow(size_t bytes) {
  const size_t padded = RoundUp(bytes, kTensorAlignment);
  if (padded > limit_ - bytes_)
    return Unsupported("the weights exceed the device's limit of {} bytes", limit_);
  ETHOSU_ASSIGN(HostMemory memory, HostMemory::Allocate(bytes, budget_, "weights for the GPU"));
  pieces_.push_back({bytes_, std::move(memory)});
  bytes_ += padded;
  return {};
}

Result<Address> ConstantPool::Add(std::span<const std::byte> bytes) {
  ETHOSU_ASSIGN(const Table<std::byte> table, Allocate<std::byte>(bytes.size()));
  std::ranges::copy(bytes, table.data);
  return table.address;
}

Result<Loops> ConstantPool::AddLoops(std::vector<kernels::Loop> loops) {
  struct Loop {
    Divisor count;
    std::array<int32_t, 2> steps;
  };
  // Outer loops that stand still add nothing to an offset.
  while (!loops.empty() && loops.back().steps == kernels::Offsets{}) loops.pop_back();
  if (loops.empty()) return Loops{.count = 0};
  ETHOSU_ASSIGN(const Table<Loop> table, Allocate<Loop>(loops.size()));
  std::ranges::transform(loops, table.data, [](const kernels::Loop& loop) {
    return Loop{Divisor(loop.count),
                {static_cast<int32_t>(loop.steps[0]), static_cast<int32_t>(loop.steps[1])}};
  });
  return Loops{table.address, static_cast<int32_t>(loops.size())};
}

std::vector<kernels::Loop> LoopsOf(const kernels::LoopNest& nest) {
  std::vector<kernels::Loop> loops = {nest.row()};
  loops.insert(loops.end(), nest.outer().begin(), nest.outer().end());
  return loops;
}

}  // namespace ethosu::opencl
