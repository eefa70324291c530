#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "ethosu/device.h"

namespace ethosu {
inline namespace client {

namespace detail {
class BufferState;
}

enum class Memory {
  kDefault,  // Device memory where an NPU is in use, and host memory elsewhere.
  kHost,
  kDevice,  // Allocated by the NPU's driver.
};

// Zeroed memory in the daemon, for a model, inputs or outputs. Copies share it. Leave alone the
// bytes that a running inference uses. One that fails may have written part of its outputs.
class Buffer {
 public:
  // The CPU can compute in a host buffer where a tensor's offset is a multiple of this.
  static constexpr size_t kAlignment = 64;

  Buffer(const Device& device, size_t size, Memory memory = Memory::kDefault);
  // All of a dma-buf, such as a camera's frame, or of a memfd with F_SEAL_SHRINK. `fd` stays the
  // caller's. If it is open for reading only, so is the buffer. Import once, and not each frame.
  static Buffer import(const Device& device, int fd);

  size_t size() const;
  void write(std::span<const std::byte> bytes, size_t offset = 0) const;
  void read(std::span<std::byte> bytes, size_t offset = 0) const;

  // The bytes, to use in place for as long as the buffer lives. Where they cannot be shared with
  // the daemon they move into this program, and from then on travel with each inference.
  std::span<std::byte> data() const;
  // Calls data(), and tells whether the daemon works on the same bytes.
  bool shared() const;

 private:
  friend class detail::BufferState;
  explicit Buffer(std::shared_ptr<detail::BufferState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::BufferState> state_;
};

// Where a tensor starts in a buffer.
struct BufferSlice {
  BufferSlice(Buffer buffer, size_t offset = 0) : buffer(std::move(buffer)), offset(offset) {}

  Buffer buffer;
  size_t offset;
};

}  // namespace client
}  // namespace ethosu
