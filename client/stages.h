// Shared buffers for the tensors of programs that pass plain arrays.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "client/pipe.h"
#include "client/remote_buffer.h"
#include "ethosu/network.h"

namespace ethosu {
inline namespace client {
namespace detail {

// The stages of one network. Each has room for one inference's tensors, so that an input is copied
// once and an output not at all. Thread-safe.
class Stages {
 public:
  class Stage {
   public:
    // Empty if only a run can tell its size.
    std::span<const std::byte> output(size_t index) const;

   private:
    friend class Stages;

    Stages* owner_ = nullptr;
    RemoteBuffer::Pointer remote_;
    SharedMemory memory_;
  };

  struct GiveBack {
    void operator()(Stage* stage) const;
  };
  using Lease = std::unique_ptr<Stage, GiveBack>;

  // Without `shared` memory, it never has a stage to give.
  Stages(std::shared_ptr<Connection> connection, const NetworkInfo& network, bool shared);

  // Moves the request's tensors that are in no buffer to a stage. Null if they are better left
  // where they are, or no stage is to be had.
  Lease Take(Request& request);

 private:
  struct Place {
    size_t offset = 0;
    size_t size = 0;
  };

  Lease Find();
  Result<std::unique_ptr<Stage>> Create();

  const std::shared_ptr<Connection> connection_;
  std::vector<Place> inputs_;
  std::vector<Place> outputs_;
  size_t size_ = 0;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Stage>> free_;
  int left_to_create_;
};

}  // namespace detail
}  // namespace client
}  // namespace ethosu
