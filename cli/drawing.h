// run --draw: the answer, shown on the picture.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "cli/answer.h"

namespace ethosu::cli {

class Drawings {
 public:
  // `target` is a picture's file, for one input, or else a folder, which this makes. Throws if a
  // drawing would take the place of an input or of another drawing.
  Drawings(std::string target, const std::vector<std::string>& inputs);

  // `file` holds the picture at `input`.
  void Write(const std::string& input, std::span<const std::byte> file, const Answer& answer) const;

 private:
  std::string PathFor(const std::string& input) const;

  const std::string target_;
};

}  // namespace ethosu::cli
