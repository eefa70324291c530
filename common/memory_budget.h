// Counts memory against a limit before it is allocated.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "common/status.h"

namespace ethosu {

class MemoryBudget;

// Bytes taken from a budget, and given back on destruction.
class Reservation {
 public:
  Reservation() = default;
  Reservation(Reservation&& other) noexcept
      : budget_(std::move(other.budget_)), bytes_(std::exchange(other.bytes_, 0)) {}
  Reservation& operator=(Reservation other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Reservation();

  size_t bytes() const { return bytes_; }

 private:
  friend class MemoryBudget;
  Reservation(std::shared_ptr<MemoryBudget> budget, size_t bytes)
      : budget_(std::move(budget)), bytes_(bytes) {}

  std::shared_ptr<MemoryBudget> budget_;
  size_t bytes_ = 0;
};

// Thread-safe. What a budget grants also counts against its parent.
class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  // `name` completes "… of <name> are free" in a refusal.
  static std::shared_ptr<MemoryBudget> Create(std::string name, size_t limit = SIZE_MAX,
                                              std::shared_ptr<MemoryBudget> parent = nullptr);

  // A refusal is kResourceExhausted, and gives `purpose` and the bytes needed and free.
  Result<Reservation> Reserve(size_t bytes, std::string_view purpose);

  // From now on the parent counts nothing of this budget. No other thread may be using it.
  void Detach();

  // What is already granted stays so, even past a lower limit.
  void set_limit(size_t limit) { limit_ = limit; }

  size_t limit() const { return limit_; }
  size_t used() const { return used_; }

 private:
  friend class Reservation;
  MemoryBudget() = default;
  Status Take(size_t bytes, std::string_view purpose);
  void Give(size_t bytes);

  std::string name_;
  std::atomic<size_t> limit_ = 0;
  std::shared_ptr<MemoryBudget> parent_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace ethosu
