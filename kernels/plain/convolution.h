// The plain form of every convolution: dense, grouped or depthwise, 2-D or 3-D, and transposed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/convolution.h"
#include "kernels/plain/window.h"
#include "kernels/tiling.h"

namespace ethosu::kernels {

struct ConvolutionData {
  const void* input = nullptr;
  void* output = nullptr;
  // If not null, these take the place of the layer's own, with the same types and layout.
  const void* weights = nullptr;
  const void* bias = nullptr;
};

// Tiles of output elements.
Tiling TilingOf(const ConvolutionShape& shape, const Sweep& sweep = {});

// Each computes the output's `elements`. Integer inputs are int8, uint8 or int16. An int64
// output takes no notice of the layer's range.
void Convolve(const IntegerConvolution& layer, const ConvolutionData& data, IndexRange elements,
              const Sweep& sweep = {});
void Convolve(const FloatConvolution& layer, const ConvolutionData& data, IndexRange elements,
              const Sweep& sweep = {});
// Here `data.input` is what QuantizeInput wrote. The input must be flat.
void Convolve(const DynamicRangeConvolution& layer, const ConvolutionData& data,
              IndexRange elements, const Sweep& sweep = {});

size_t QuantizedInputBytes(const DynamicRangeConvolution& layer);
// `quantized` must be aligned for a float.
void QuantizeInput(const DynamicRangeConvolution& layer, const float* input, void* quantized);

}  // namespace ethosu::kernels
