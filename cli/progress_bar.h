#pragma once

#include <chrono>
#include <cstddef>

namespace ethosu::cli {

// One line on standard error, if that is a terminal and there is more than one step. Whatever is
// printed takes its place, until the next step shows it again.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(size_t done) const;

 private:
  const size_t total_;
  const bool visible_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ethosu::cli
