#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace ethosu::cli {

// The whole terminal, which is given back as it was on destruction, and on a signal that ends the
// program. There is one at most.
class Screen {
 public:
  // Whether standard input and output are a terminal that can move its cursor.
  static bool Available();

  Screen();
  Screen(const Screen&) = delete;
  ~Screen();

  // Lines that do not fit are cut off.
  void Show(const std::vector<std::string>& lines) const;
  // Waits for `time`, or less for a key or a change of size. False if the user wants to leave.
  bool Wait(std::chrono::milliseconds time) const;
};

}  // namespace ethosu::cli
