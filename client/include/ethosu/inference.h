#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "ethosu/buffer.h"
#include "ethosu/network.h"
#include "ethosu/tensor.h"

namespace ethosu {
inline namespace client {

// One input of an inference: a place in a buffer, or the program's own array, which is copied
// before Inference's constructor returns.
struct Input {
  Input(Buffer buffer, size_t offset = 0) : slice(std::in_place, std::move(buffer), offset) {}
  template <class Array>
  requires std::ranges::contiguous_range<const Array> &&
      std::is_scalar_v<std::ranges::range_value_t<Array>>
      Input(const Array& values) : bytes(std::as_bytes(std::span(values))) {}

  std::optional<BufferSlice> slice;
  std::span<const std::byte> bytes;
};

struct InferenceOptions {
  Priority priority = Priority::kDefault;
  // Counted from the request's arrival at the daemon, which stops the work when it passes.
  std::optional<std::chrono::nanoseconds> deadline;
  // Take the place of this network's waiting inference that also asked for this, so that a camera
  // never builds a backlog.
  bool replace_waiting = false;
  bool count_cycles = false;
  // As the NPU's kernel interface numbers them.
  std::vector<uint32_t> pmu_events;
  // Time each operator.
  bool profile = false;
};

enum class InferenceStatus {
  kOk,
  kRunning,   // Or queued.
  kRejected,  // It never entered a queue.
  kAborted,   // Cancelled, replaced or past its deadline.
  kError,
};

// What the daemon measured.
struct InferenceReport {
  // An operator, or several that a backend fused.
  struct Step {
    std::string operators;
    unsigned index = 0;  // Of the first of them in its subgraph.
    std::string backend;
    std::chrono::nanoseconds time{};
  };

  std::vector<std::string> backends;
  std::chrono::nanoseconds queue_time{};
  std::chrono::nanoseconds copy_time{};
  std::chrono::nanoseconds compute_time{};
  // The rest is set if the options asked for it. Counters are sums over the NPU's operators.
  uint64_t cycles = 0;
  std::vector<uint64_t> pmu_counts;
  std::vector<Step> profile;

  std::string model_hash;  // Of the file that ran.
  // That is a served model's, and has since been replaced. Load it again for the new one.
  bool superseded = false;
};

// One run of a network, which starts on construction. Inputs and outputs are in the network's
// order. A network's inferences reach the daemon in the order of their construction.
//
// After a restart of the daemon, a constructor throws kDataLoss once if the network lost its state,
// has another served file or runs on other backends. The next one goes ahead.
class Inference {
 public:
  // Keeps the outputs, for `output`.
  Inference(const Network& network, const std::vector<Input>& inputs,
            const InferenceOptions& options = {});
  // Writes the outputs to buffers.
  Inference(const Network& network, const std::vector<Input>& inputs,
            std::span<const BufferSlice> outputs, const InferenceOptions& options = {});
  Inference(const Network& network, const std::vector<Input>& inputs,
            std::initializer_list<BufferSlice> outputs, const InferenceOptions& options = {})
      : Inference(network, inputs, std::span(outputs), options) {}
  Inference(Inference&&) noexcept;
  Inference& operator=(Inference&&) noexcept;
  // Cancels it if it still runs. Nothing is written to its buffers afterwards.
  ~Inference();

  // Waits for the end, and throws if it failed.
  void wait() const;
  // The same, but gives up after `timeout` and returns false. The inference goes on.
  [[nodiscard]] bool wait(std::chrono::nanoseconds timeout) const;
  // A descriptor that polls as readable from the end on. The inference owns it.
  int fd() const;
  // Neither waits nor throws.
  InferenceStatus status() const;
  // Stops it as soon as its processor allows, and waits for that. False if it ended otherwise.
  bool cancel() const;

  // These wait, as `wait` does.
  OutputTensor output(size_t index) const;
  InferenceReport report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace client
}  // namespace ethosu
