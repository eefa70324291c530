#pragma once

#include <span>
#include <vector>

#include "backends/opencl/arguments.h"
#include "common/host_memory.h"
#include "kernels/loop_nest.h"

namespace ethosu::opencl {

// Gathers a workload's weights and tables on the host, until they go to the device as one buffer.
class ConstantPool {
 public:
  struct Piece {
    size_t offset = 0;
    HostMemory memory;
  };

  // Zeroed memory to fill, which lasts as long as the pool.
  template <class T>
  struct Table {
    Address address = 0;
    T* data = nullptr;
  };

  // Growing past `limit` bytes is kUnimplemented.
  ConstantPool(MemoryBudget& budget, size_t limit) : budget_(budget), limit_(limit) {}

  template <class T>
  Result<Table<T>> Allocate(size_t count) {
    ETHOSU_TRY(Grow(count * sizeof(T)));
    return Table<T>{~static_cast<Address>(pieces_.back().offset), pieces_.back().memory.As<T>()};
  }

  Result<Address> Add(std::span<const std::byte> bytes);
  template <class Container>
  Result<Address> AddAll(const Container& items) {
    return Add(std::as_bytes(std::span(items)));
  }
  // `loops` is innermost first. Kernels see the first two steps of each.
  Result<Loops> AddLoops(std::vector<kernels::Loop> loops);

  MemoryBudget& budget() const { return budget_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  size_t bytes() const { return bytes_; }

 private:
  Status Grow(size_t bytes);

  MemoryBudget& budget_;
  size_t limit_;
  std::vector<Piece> pieces_;
  size_t bytes_ = 0;
};

// Innermost first.
std::vector<kernels::Loop> LoopsOf(const kernels::LoopNest& nest);

}  // namespace ethosu::opencl
