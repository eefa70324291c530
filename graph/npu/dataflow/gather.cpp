#include "graph/npu/dataflow/gather.h"

#include <algorithm>
#include <tuple>

namespace ethosu::npu {
namespace {

constexpr int kMaxLoops = 4;

// A segment, and the loops that repeat it, innermost first.
struct Repeated {
  Segment segment;
  std::vector<kernels::Loop> loops;
};

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it only sees elements of lists.
const Segment& SegmentOf(const Segment& segment) { return segment; }
const Segment& SegmentOf(const Repeated& repeated) { return repeated.segment; }
std::span<const kernels::Loop> LoopsOf(const Segment& /*segment*/) { return {}; }
std::span<const kernels::Loop> LoopsOf(const Repeated& repeated) { return repeated.loops; }

// Orders items by all but their positions.
template <class Item>
std::strong_ordering CompareShapes(const Item& a, const Item& b) {
  const auto key = [](const Segment& segment) { return std::pair(segment.source, segment.bytes); };
  if (const auto order = key(SegmentOf(a)) <=> key(SegmentOf(b)); std::is_neq(order)) return order;
  return std::lexicographical_compare_three_way(
      LoopsOf(a).begin(), LoopsOf(a).end(), LoopsOf(b).begin(), LoopsOf(b).end(),
      [](const kernels::Loop& x, const kernels::Loop& y) {
        return std::tie(x.count, x.steps) <=> std::tie(y.count, y.steps);
      });
}

// Turns each series of like items that are evenly spaced into one more loop.
template <class Item>
std::vector<Repeated> AddLoop(std::vector<Item> items) {
  std::ranges::stable_sort(
      items, [](const Item& a, const Item& b) { return std::is_lt(CompareShapes(a, b)); });
  const auto step_to = [&](size_t i) {
    const Segment& last = SegmentOf(items[i - 1]);
    return kernels::Offsets{SegmentOf(items[i]).from - last.from, SegmentOf(items[i]).to - last.to};
  };
  std::vector<Repeated> joined;
  for (size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    const Item& first = items[end++];
    while (end < items.size() && std::is_eq(CompareShapes(first, items[end])) &&
           step_to(end) == step_to(begin + 1))
      ++end;
    joined.push_back({SegmentOf(first), {LoopsOf(first).begin(), LoopsOf(first).end()}});
    if (end - begin > 1)
      joined.back().loops.push_back({static_cast<int>(end - begin), step_to(begin + 1)});
  }
  return joined;
}

}  // namespace

kernels::Rearrangement ToStridedCopies(std::vector<Segment> segments) {
  std::vector<Repeated> items = AddLoop(std::move(segments));
  for (int loops = 1; loops < kMaxLoops; ++loops) items = AddLoop(std::move(items));
  kernels::Rearrangement rearrangement;
  for (auto& [segment, loops] : items) {
    std::ranges::reverse(loops);
    rearrangement.copies.push_back({.input = segment.source,
                                    .run_bytes = static_cast<size_t>(segment.bytes),
                                    .source_start = segment.from,
                                    .target_start = segment.to,
                                    .loops = kernels::LoopNest(loops)});
  }
  return rearrangement;
}

}  // namespace ethosu::npu
