// What the depthwise kernels of floats and of int16 share.
#pragma once

#include "kernels/convolution.h"
#include "kernels/simd/kernel.h"
#include "kernels/simd/loops/wide_depthwise.h"

namespace ethosu::simd {

// Refuses a shape that a depthwise kernel, or else a matrix kernel, cannot take.
Status CheckWideConvolution(const kernels::ConvolutionShape& shape);

class WideDepthwiseKernel : public Kernel {
 public:
  int tiles() const override { return rows_.tiles(); }

 protected:
  // `channel(number, weights, data, lane)` sets `weights` to the channel's, as a vector of 32-bit
  // Weight, and fills that lane of the `data_vectors` at `data`.
  template <class Weight, class Channel>
  Status Pack(const Target& target, const kernels::ConvolutionShape& shape, int data_vectors,
              const Channel& channel) {
    ETHOSU_TRY(Lay(target, shape, data_vectors));
    const int lanes = TraitsOf(target.isa).lanes();
    const size_t vectors = data_vectors + shape.window.taps();
    std::vector<Weight> weights;
    for (int number = 0; number < shape.output.channels; ++number) {
      Weight* data = packed_.As<Weight>() + number / lanes * vectors * lanes;
      channel(number, weights, reinterpret_cast<std::byte*>(data), number % lanes);
      for (size_t tap = 0; tap < weights.size(); ++tap) {
        data[(data_vectors + tap) * lanes + number % lanes] = weights[tap];
      }
    }
    return {};
  }

  const WideDepthwise& layer() const { return layer_; }
  IndexRange rows(int tile) const { return rows_[tile]; }

 private:
  Status Lay(const Target& target, const kernels::ConvolutionShape& shape, int data_vectors);

  WideDepthwise layer_{};
  HostMemory packed_;
  Tiling rows_;
};

}  // namespace ethosu::simd
