#pragma once

#include "kernels/simd/kernel.h"

namespace ethosu::simd {

// A kernel from one image to another that can also compute any band of rows by itself.
class RowKernel : public Kernel {
 public:
  // Of the whole layer, as Tiling counts it.
  virtual int64_t cost() const = 0;

  // For a batch of one. `memory` points to row 0 of both images, but only the output's `rows` and
  // the input's rows under their windows, and one more, are touched.
  virtual void RunRows(const KernelMemory& memory, IndexRange rows) const = 0;
};

}  // namespace ethosu::simd
