#include "sim/kernel.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "common/memory_file.h"

namespace ethosu::sim {

std::shared_ptr<DeviceMemory> DeviceMemory::Allocate(MemoryBudget& pool, size_t size, bool cached) {
  Result<Reservation> pages = pool.Reserve(hal::RoundToPages(size), "");
  if (!pages.ok()) return nullptr;
  auto memory = std::make_shared<DeviceMemory>();
  memory->size_ = size;
  Result<UniqueFd> file = CreateSealedMemory("ethosu-buffer", pages->bytes());
  if (!file.ok()) return nullptr;
  memory->fd_ = std::move(*file);
  Result<Mapping> cpu_view = Mapping::Shared(memory->fd(), pages->bytes());
  Result<Mapping> behind_cache = cached ? Mapping::Anonymous(size) : Mapping();
  if (!cpu_view.ok() || !behind_cache.ok()) return nullptr;
  memory->pages_ = std::move(*pages);
  memory->cpu_view_ = std::move(*cpu_view);
  memory->behind_cache_ = std::move(*behind_cache);
  // The kernel zeroes memory past the cache, which may still hold something of its last use.
  if (cached) std::ranges::fill(memory->cpu_view_.bytes(), std::byte{0xA5});
  return memory;
}

void DeviceMemory::WriteBack(size_t offset, size_t bytes) const {
  if (behind_cache_.bytes().empty()) return;
  std::byte* const to = npu_view().data() + offset;
  const std::byte* const from = cpu_view_.bytes().data() + offset;
  // A clean cache writes nothing, and the NPU may be reading a network that two jobs share.
  if (std::memcmp(to, from, bytes) != 0) std::memcpy(to, from, bytes);
}

void DeviceMemory::Invalidate(size_t offset, size_t bytes) const {
  if (behind_cache_.bytes().empty()) return;
  std::memcpy(cpu_view_.bytes().data() + offset, npu_view().data() + offset, bytes);
}

Kernel::Kernel(Options options)
    : options(std::move(options)), pool(MemoryBudget::Create("", this->options.memory_bytes)) {}

int Kernel::Harm(const std::string& what) {
  if (options.repaired) {
    fmt::print(stderr, "/dev/ethosu0 refused a request that would crash a real {} kernel: {}\n",
               NameOf(options.kernel), what);
    return -EINVAL;
  }
  fmt::print(stderr, "The simulated {} kernel has crashed: {}\n", NameOf(options.kernel), what);
  if (harm.empty()) harm = what;
  return -ENOTRECOVERABLE;
}

int File::backing_fd() {
  if (int ends[2]; !reader_.valid() && ::pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0) {
    reader_ = UniqueFd(ends[0]);
    writer_ = UniqueFd(ends[1]);
  }
  return reader_.get();
}

void File::SetReadable(bool readable) {
  if (readable == readable_ || File::backing_fd() < 0) return;
  char token = 0;
  const ssize_t moved =
      readable ? ::write(writer_.get(), &token, 1) : ::read(reader_.get(), &token, 1);
  readable_ = readable && moved == 1;
}

int Structure::WriteTo(Process& caller, uint64_t address) const {
  return caller.Write(address, bytes_) ? 0 : -EFAULT;
}

}  // namespace ethosu::sim
