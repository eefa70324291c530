// The parts that every simulated driver stands on.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "common/mapping.h"
#include "common/unique_fd.h"
#include "sim/options.h"

namespace ethosu::sim {

using hal::Clock;

// Contiguous memory from the kernel's pool.
class DeviceMemory {
 public:
  // Null if the pool has no room. `cached` gives the CPU and the NPU views that differ until the
  // driver maintains the cache: the worst that a real cache can do.
  static std::shared_ptr<DeviceMemory> Allocate(MemoryBudget& pool, size_t size, bool cached);

  size_t size() const { return size_; }
  int fd() const { return fd_.get(); }  // Maps the CPU's view.
  std::span<std::byte> npu_view() const {
    return (behind_cache_.bytes().empty() ? cpu_view_ : behind_cache_).bytes().first(size_);
  }

  void WriteBack(size_t offset, size_t bytes) const;
  void Invalidate(size_t offset, size_t bytes) const;

 private:
  Reservation pages_;
  size_t size_ = 0;
  UniqueFd fd_;
  Mapping cpu_view_;
  Mapping behind_cache_;
};

// One lock covers the whole kernel. Every method in this folder is called with it held, unless it
// says otherwise.
struct Kernel {
  explicit Kernel(Options options);

  // Notes what would have crashed or corrupted a real kernel, and says so on standard error. From
  // then on every call fails, unless the kernel is repaired. Returns the errno for the call that
  // did it.
  int Harm(const std::string& what);
  // Lets go of the lock for so many of the kernel's seconds, or until `done()`, which it returns.
  template <class Done>
  bool Wait(double seconds, const Done& done) {
    return changed.wait_for(mutex, seconds * options.kernel_second, done);
  }

  const Options options;
  const std::shared_ptr<MemoryBudget> pool;
  std::mutex mutex;
  std::condition_variable_any changed;
  std::string harm;
};

class Process;

// What a descriptor refers to. Negative results are errnos.
class File {
 public:
  virtual ~File() = default;
  // A real descriptor for the process's to be a duplicate of, which polls as the file does.
  // It has an inode of its own, and can be opened again through /proc.
  virtual int backing_fd();
  virtual int Ioctl(uint32_t request, uint64_t address, Process& caller) = 0;
  // The memory that mmap maps for this offset, or null.
  virtual std::shared_ptr<DeviceMemory> MemoryAt(uint64_t /*offset*/) { return nullptr; }
  // Called when a poll has found the file readable.
  virtual void OnReadable() {}

 protected:
  void SetReadable(bool readable);

 private:
  // A pipe, made on first use.
  UniqueFd reader_;
  UniqueFd writer_;
  bool readable_ = false;
};

// The program that makes a system call.
class Process {
 public:
  virtual ~Process() = default;
  virtual bool Read(uint64_t address, std::span<std::byte> into) = 0;
  virtual bool Write(uint64_t address, std::span<const std::byte> from) = 0;
  virtual std::shared_ptr<File> Find(int fd) = 0;
  // The new descriptor, or -EMFILE.
  virtual int Install(std::shared_ptr<File> file) = 0;
  // Whether a signal can end the call at any time before Install, and have it made again.
  virtual bool interruptible() const { return false; }
};

// A structure as bytes, read and written by offset so that it owes nothing to the HAL's types.
class Structure {
 public:
  explicit Structure(size_t size) : bytes_(size) {}
  static Structure Of(uint32_t request) { return Structure(request >> 16 & 0x3FFF); }

  bool ReadFrom(Process& caller, uint64_t address) { return caller.Read(address, bytes_); }
  // 0 or -EFAULT.
  int WriteTo(Process& caller, uint64_t address) const;

  uint32_t U32(size_t offset) const { return Get<uint32_t>(offset); }
  uint64_t U64(size_t offset) const { return Get<uint64_t>(offset); }
  void SetU32(size_t offset, uint32_t value) { std::memcpy(&bytes_[offset], &value, 4); }
  void SetText(size_t offset, std::string_view text) {
    std::memcpy(&bytes_[offset], text.data(), text.size());
  }
  void SetU64(size_t offset, uint64_t value) { std::memcpy(&bytes_[offset], &value, 8); }

  template <class T>
  T Get(size_t offset) const {
    T value;
    std::memcpy(&value, &bytes_[offset], sizeof(T));
    return value;
  }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace ethosu::sim
