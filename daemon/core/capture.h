// Copies of live inferences, for an administrator.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "common/memory_budget.h"
#include "daemon/core/network.h"

namespace ethosu::daemon {

// What one inference took and gave. The inference fills it, and then calls End.
struct Capture {
  void SetInput(size_t index, std::span<const std::byte> bytes) { Keep(inputs, index, bytes); }
  void SetOutput(size_t index, std::span<const std::byte> bytes) { Keep(outputs, index, bytes); }
  static void End(std::unique_ptr<Capture> capture, const Status& status);

  // An empty filter matches all.
  std::string network_filter;  // A label, or the start of a model's hash.
  std::string user_filter;
  std::shared_ptr<MemoryBudget> budget;  // For the copies.
  // Called once, from any thread. It must be quick.
  std::function<void(std::unique_ptr<Capture>)> done;

  Status failure;  // Why there is no copy.
  std::string user;
  std::shared_ptr<const NetworkInfo> network;
  std::shared_ptr<const SharedBytes> file;
  std::shared_ptr<const LoadOptions> options;
  bool depends_on_state = false;  // Earlier inferences have left state, which is not copied.
  Status outcome;
  // By their places among the network's. Outputs that the client did not ask for are missing.
  std::map<size_t, std::string> inputs;
  std::map<size_t, std::string> outputs;
  std::vector<Reservation> memory;

 private:
  void Keep(std::map<size_t, std::string>& tensors, size_t index, std::span<const std::byte> bytes);
};

// The captures that wait for an inference. Thread-safe.
class Captures {
 public:
  // The result names it to Withdraw.
  uint64_t Add(std::unique_ptr<Capture> capture);
  // Null if an inference has claimed it.
  std::unique_ptr<Capture> Withdraw(uint64_t id);
  // For an inference that is about to start. Null if nobody waits for it, which is quick to tell.
  std::unique_ptr<Capture> Claim(const Network& network);

 private:
  using Waiting = std::map<uint64_t, std::unique_ptr<Capture>>;

  std::unique_ptr<Capture> Take(Waiting::iterator place);

  std::atomic<bool> any_ = false;
  std::mutex mutex_;
  uint64_t next_id_ = 0;
  Waiting waiting_;
};

}  // namespace ethosu::daemon
