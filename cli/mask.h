// A segmentation model's answer: a class for each pixel.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "cli/inputs/samples.h"
#include "ethosu/tensor.h"

namespace ethosu::cli {

struct Mask {
  PictureSize size;
  std::vector<size_t> classes;  // Row by row.
};

// How a tensor would hold a mask.
struct MaskLayout {
  PictureSize size;
  size_t scores = 0;    // For each pixel. 0 if it holds the classes' numbers.
  bool planar = false;  // All of one class's scores come before the next one's.
};

std::optional<MaskLayout> FindMaskLayout(const TensorInfo& tensor, const std::vector<int>& shape);

// Empty if the numbers cannot be classes. A single score tells class 1 from class 0.
std::optional<Mask> ReadMask(const MaskLayout& layout, const std::vector<double>& values);

}  // namespace ethosu::cli
