#include "daemon/scheduling/policy.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace ethosu::daemon {
namespace {

using namespace std::chrono_literals;

constexpr double kNobody = std::numeric_limits<double>::infinity();

double Weighted(Duration time, int weight) {
  return std::chrono::duration<double, std::nano>(time).count() / weight;
}

TimePoint Due(const Claim& claim) {
  return claim.deadline != kNever ? claim.deadline : claim.arrival + FairQueue::kImpliedDeadline;
}

}  // namespace

bool FairQueue::DueFirst::operator()(const Claim* a, const Claim* b) const {
  return std::tuple(Due(*a), a->arrival, a) < std::tuple(Due(*b), b->arrival, b);
}

Claim* FairQueue::Share::First(const Ready& ready) const {
  const auto found =
      std::ranges::find_if(claims, [&](const Claim* claim) { return ready(*claim); });
  return found == claims.end() ? nullptr : *found;
}

FairQueue::Share& FairQueue::Class::ShareOf(const Claim& claim) {
  return shares.try_emplace(claim.user, Share{.weight = claim.weight}).first->second;
}

double FairQueue::Class::ServiceOf(const Share& share) const {
  return std::max(share.service, pace - Weighted(kSlack, share.weight));
}

double FairQueue::Class::LeastService(const Ready& ready) const {
  double least = kNobody;
  for (const auto& [user, share] : shares) {
    if (share.First(ready)) least = std::min(least, ServiceOf(share));
  }
  return least;
}

Claim* FairQueue::Class::Next(const Ready& ready) const {
  const double least = LeastService(ready);
  Claim* best = nullptr;
  std::tuple<TimePoint, double, TimePoint> best_rank;
  for (const auto& [user, share] : shares) {
    const double service = ServiceOf(share);
    Claim* claim = service <= least + Weighted(kSlack, share.weight) ? share.First(ready) : nullptr;
    if (!claim) continue;
    const std::tuple rank(claim->deadline, service, claim->arrival);
    if (!best || rank < best_rank) std::tie(best, best_rank) = std::pair(claim, rank);
  }
  return best;
}

void FairQueue::Push(Claim& claim) {
  Share& share = classes_[static_cast<size_t>(claim.priority)].ShareOf(claim);
  share.weight = claim.weight;
  share.claims.insert(&claim);
  ++size_;
}

void FairQueue::Remove(Claim& claim) {
  classes_[static_cast<size_t>(claim.priority)].ShareOf(claim).claims.erase(&claim);
  --size_;
}

Claim* FairQueue::Next(const Ready& ready) const {
  if (size_ == 0) return nullptr;
  Claim* next = nullptr;
  for (auto level = classes_.rbegin(); level != classes_.rend(); ++level) {
    if (Claim* claim = level->Next(ready)) {
      next = claim;
      if (level->streak < kPatience) break;
    }
  }
  return next;
}

void FairQueue::Charge(const Claim& claim, Duration time, const Ready& ready) {
  const auto own = classes_.begin() + static_cast<size_t>(claim.priority);
  const bool lower_waits = std::any_of(classes_.begin(), own, [&](const Class& level) {
    return level.LeastService(ready) != kNobody;
  });
  own->streak = lower_waits ? own->streak + time : Duration::zero();
  for (auto higher = own + 1; higher != classes_.end(); ++higher) {
    higher->streak = std::max(higher->streak - time * (kOneIn - 1), Duration::zero());
  }

  Share& share = own->ShareOf(claim);
  const double before = own->ServiceOf(share);
  own->pace = std::max(own->pace, std::min(before, own->LeastService(ready)));
  share.service = before + Weighted(time, share.weight);
  // A user who has saved up all that it may is no different from a new one.
  std::erase_if(own->shares, [&](const auto& entry) {
    return entry.second.claims.empty() && entry.second.service < own->ServiceOf(entry.second);
  });
}

TimePoint SubmitAheadTime(TimePoint start, Duration expected) {
  // The rest of the millisecond covers the error of the estimate, which grows with the job. The gap
  // after a longer job is too small a part of it to matter.
  constexpr Duration kLead = 600us;
  constexpr Duration kLongest = 5ms;
  if (expected == Duration::zero() || expected > kLongest) return kNever;
  return start + expected - kLead;
}

}  // namespace ethosu::daemon
