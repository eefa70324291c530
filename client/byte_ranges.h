#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>

namespace ethosu {
inline namespace client {
namespace detail {

// A set of offsets.
class ByteRanges {
 public:
  bool empty() const { return ends_.empty(); }

  bool Overlaps(size_t offset, size_t size) const {
    const auto after = ends_.lower_bound(offset + size);
    return size > 0 && after != ends_.begin() && std::prev(after)->second > offset;
  }

  void Add(size_t offset, size_t size) {
    if (size == 0) return;
    size_t end = offset + size;
    for (auto after = ends_.upper_bound(end);
         after != ends_.begin() && std::prev(after)->second >= offset;) {
      const auto touching = std::prev(after);
      offset = std::min(offset, touching->first);
      end = std::max(end, touching->second);
      ends_.erase(touching);
    }
    ends_[offset] = end;
  }

  void Remove(size_t offset, size_t size) {
    while (Overlaps(offset, size)) {
      const auto last = ends_.extract(std::prev(ends_.lower_bound(offset + size)));
      if (last.key() < offset) ends_[last.key()] = offset;
      if (last.mapped() > offset + size) ends_[offset + size] = last.mapped();
    }
  }

 private:
  std::map<size_t, size_t> ends_;  // By where each range starts. No two touch.
};

}  // namespace detail
}  // namespace client
}  // namespace ethosu
