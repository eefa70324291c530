#include "cli/progress_bar.h"

#include <unistd.h>

#include <cmath>
#include <string>

#include "cli/output.h"

namespace ethosu::cli {

ProgressBar::ProgressBar(size_t total)
    : total_(total), visible_(total > 1 && ::isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() { ShowStatus(""); }

void ProgressBar::Show(size_t done) const {
  if (!visible_) return;
  constexpr size_t kWidth = 30;
  std::string line =
      fmt::format("[{:{}}] {}/{}", std::string(kWidth * done / total_, '#'), kWidth, done, total_);
  if (done > 0) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    const double left = spent.count() * static_cast<double>(total_ - done) / done;
    line += fmt::format(", {} left", FormatDuration(std::chrono::seconds(std::lround(left))));
  }
  ShowStatus(line);
}

}  // namespace ethosu::cli
