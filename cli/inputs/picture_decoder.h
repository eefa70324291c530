#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cli/inputs/samples.h"

namespace ethosu::cli {

struct Picture {
  PictureSize size;
  PictureSize original;      // Once upright, and before it was stretched.
  std::vector<uint8_t> rgb;  // Row by row.
};

// Turns a JPEG, PNG or BMP picture upright, lays it on white if it is transparent, and stretches it
// to `size`.
Picture DecodePicture(std::span<const std::byte> file, PictureSize size);

}  // namespace ethosu::cli
