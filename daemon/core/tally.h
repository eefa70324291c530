// Counts of inferences, for usage, statistics and metrics.
#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/scheduling/terms.h"

namespace ethosu::daemon {

struct InferenceTimes {
  Duration queue{};
  Duration copy{};
  Duration compute{};

  Duration total() const { return queue + copy + compute; }
  InferenceTimes& operator+=(const InferenceTimes& other);
};

inline constexpr std::array<int, 13> kLatencyBoundsUs = {
    100,    250,    500,     1000,    2500,      5000,     10'000,
    25'000, 50'000, 100'000, 250'000, 1'000'000, 5'000'000};

struct Totals {
  uint64_t succeeded = 0;
  uint64_t failed = 0;   // After they were accepted.
  uint64_t refused = 0;  // On arrival.
  InferenceTimes times;  // Of those that succeeded.
  Duration failed_time{};
  // Those that succeeded, by the first of kLatencyBoundsUs that they kept to. The last kept to
  // none.
  std::array<uint64_t, kLatencyBoundsUs.size() + 1> latencies{};
  TimePoint last_end;
};

// Thread-safe.
class Tally {
 public:
  void Add(bool succeeded, const InferenceTimes& times);
  void AddRefusal();
  Totals totals() const;

 private:
  mutable std::mutex mutex_;
  Totals totals_;
};

// A tally for each user and name of a network, which outlasts the networks. Clients choose the
// names, so past a limit the rest share one tally. Thread-safe.
class Ledger {
 public:
  static constexpr std::string_view kOthers = "(others)";

  struct Key {
    std::string user;
    bool served = false;  // `network` is then the name of a served model.
    std::string network;

    auto operator<=>(const Key&) const = default;
  };
  struct Row {
    Key key;
    Totals totals;
  };

  std::shared_ptr<Tally> For(Key key);
  std::vector<Row> Rows() const;

 private:
  struct Entry {
    std::shared_ptr<Tally> tally = std::make_shared<Tally>();
    TimePoint last_asked;
  };

  bool HasRoomFor(const Key& key) const;

  mutable std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace ethosu::daemon
