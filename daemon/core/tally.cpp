#include "daemon/core/tally.h"

#include <algorithm>

namespace ethosu::daemon {
namespace {

constexpr size_t kMostRows = 512;
constexpr int kMostLabelsOfAUser = 32;
// After so long without a network, a row may give its place to a new one.
constexpr auto kStale = std::chrono::hours(1);

}  // namespace

InferenceTimes& InferenceTimes::operator+=(const InferenceTimes& other) {
  queue += other.queue;
  copy += other.copy;
  compute += other.compute;
  return *this;
}

void Tally::Add(bool succeeded, const InferenceTimes& times) {
  const TimePoint now = Clock::now();
  const std::lock_guard lock(mutex_);
  totals_.last_end = now;
  if (!succeeded) {
    ++totals_.failed;
    totals_.failed_time += times.total();
    return;
  }
  ++totals_.succeeded;
  totals_.times += times;
  const auto latency = std::chrono::ceil<std::chrono::microseconds>(times.total()).count();
  ++totals_
        .latencies[std::ranges::lower_bound(kLatencyBoundsUs, latency) - kLatencyBoundsUs.begin()];
}

void Tally::AddRefusal() {
  const std::lock_guard lock(mutex_);
  ++totals_.refused;
}

Totals Tally::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

bool Ledger::HasRoomFor(const Key& key) const {
  if (entries_.contains(key)) return true;
  if (entries_.size() >= kMostRows) return false;
  if (key.served || key.network == kOthers) return true;
  return std::distance(entries_.lower_bound({key.user, false}),
                       entries_.lower_bound({key.user, true})) < kMostLabelsOfAUser;
}

std::shared_ptr<Tally> Ledger::For(Key key) {
  const TimePoint now = Clock::now();
  const std::lock_guard lock(mutex_);
  if (!HasRoomFor(key)) {
    std::erase_if(entries_, [now](const auto& item) {
      const Entry& entry = item.second;
      return entry.tally.use_count() == 1 &&
             now - std::max(entry.last_asked, entry.tally->totals().last_end) > kStale;
    });
  }
  if (!HasRoomFor(key)) key = {key.user, false, std::string(kOthers)};
  if (!HasRoomFor(key)) key.user = kOthers;
  Entry& entry = entries_[key];
  entry.last_asked = now;
  return entry.tally;
}

std::vector<Ledger::Row> Ledger::Rows() const {
  const std::lock_guard lock(mutex_);
  std::vector<Row> rows;
  rows.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) rows.push_back({key, entry.tally->totals()});
  return rows;
}

}  // namespace ethosu::daemon
