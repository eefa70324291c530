#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/resize.h"

namespace ethosu::tosa {

// One axis of RESIZE: output o lies at the input's position (o × step + offset) ÷ unit.
struct ResizeAxis {
  int unit = 1;
  int step = 1;
  int offset = 0;

  struct Sample {
    int first;
    int second;
    int weight;  // Of the second, out of `unit`.
  };

  // The position is -1 or above.
  Sample Locate(int output, int input_size) const {
    const int64_t position = int64_t{output} * step + offset + unit;
    const auto index = [&](int64_t at) {
      return static_cast<int>(std::clamp<int64_t>(at, 0, input_size - 1));
    };
    return {index(position / unit - 1), index(position / unit), static_cast<int>(position % unit)};
  }

  int Nearest(int output, int input_size) const {
    const Sample sample = Locate(output, input_size);
    return 2 * sample.weight >= unit ? sample.second : sample.first;
  }

  kernels::Interpolation Interpolate(int output, int input_size) const {
    const Sample sample = Locate(output, input_size);
    return {sample.first, sample.second,
            static_cast<float>(sample.weight) / static_cast<float>(unit)};
  }

  // Whether TOSA allows it. `border` is how far the last output lies past the last input.
  bool Allows(int64_t border) const {
    const int64_t reach = int64_t{16} * unit;
    return unit > 0 && unit <= 2048 && step > 0 && step < reach && offset >= -unit &&
           offset < reach && border >= -reach && border < unit;
  }
};

}  // namespace ethosu::tosa
