#include "kernels/plain/convolution.h"

#include <array>
#include <span>

#include "kernels/plain/dot.h"
#include "kernels/plain/dynamic_range.h"
#include "kernels/plain/elements.h"

namespace ethosu::kernels {
namespace {

template <class Sum>
using BlockSums = std::array<Sum, OutputBlock::kMaxChannels>;

// Products of integers, each less its zero point.
template <class Input, class Weight>
struct IntegerProducts {
  using Sum = int64_t;
  const Input* input;
  const Weight* weights;
  int32_t input_zero_point;
  int32_t weight_zero_point;

  Sum One(int i, size_t w) const {
    return Sum{input[i] - input_zero_point} * (weights[w] - weight_zero_point);
  }
  Sum Run(int i, size_t w, int count) const {
    return Dot(input + i, input_zero_point, weights + w, weight_zero_point, count);
  }
};

struct FloatProducts {
  using Sum = float;
  const float* input;
  const float* weights;

  Sum One(int i, size_t w) const { return input[i] * weights[w]; }
  Sum Run(int i, size_t w, int count) const { return Dot(input + i, weights + w, count); }
};

// For each of the block's channels, the sum over its window and over its group's inputs.
template <class Products>
auto SumProducts(const ConvolutionShape& shape, const Weights& weights, const Products& products,
                 const OutputBlock& block) {
  const int first = block.channels.begin;
  const int count = block.channels.size();
  const int inputs = shape.inputs_per_group();
  const int outputs = shape.outputs_per_group();
  BlockSums<typename Products::Sum> sums{};
  if (inputs == 1 && outputs == 1) {
    block.ForEachTap([&](int tap, int pixel) {
      for (int c = 0; c < count; ++c) {
        sums[c] += products.One(pixel + first + c, weights.IndexOf(first + c, tap, 0));
      }
    });
    return sums;
  }
  // Up to so many inputs, a vector loop costs more to start than it saves.
  constexpr int kShortRun = 4;
  const bool in_runs = weights.input_stride == 1 && inputs > kShortRun;
  for (int begin = 0, end = 0; begin < count; begin = end) {
    const int group = (first + begin) / outputs;
    end = std::min(count, (group + 1) * outputs - first);
    block.ForEachTap([&](int tap, int pixel) {
      const int start = pixel + group * inputs;
      if (in_runs) {
        for (int c = begin; c < end; ++c) {
          sums[c] += products.Run(start, weights.IndexOf(first + c, tap, 0), inputs);
        }
        return;
      }
      for (int i = 0; i < inputs; ++i) {
        for (int c = begin; c < end; ++c) {
          sums[c] += products.One(start + i, weights.IndexOf(first + c, tap, i));
        }
      }
    });
  }
  return sums;
}

template <class T>
const T* WeightsOf(const Weights& weights, const ConvolutionData& data) {
  return static_cast<const T*>(data.weights != nullptr ? data.weights : weights.data.data());
}

template <class T>
const T* BiasOf(const std::vector<T>& bias, const ConvolutionData& data) {
  return data.bias != nullptr ? static_cast<const T*>(data.bias) : bias.data();
}

template <class Input, class Weight>
BlockSums<int64_t> SumIntegers(const IntegerConvolution& layer, const ConvolutionData& data,
                               const OutputBlock& block) {
  const IntegerProducts<Input, Weight> products{static_cast<const Input*>(data.input),
                                                WeightsOf<Weight>(layer.weights, data),
                                                layer.input_zero_point, layer.weights.zero_point};
  return SumProducts(layer.shape, layer.weights, products, block);
}

// A file can hold any 64-bit bias, so the sum may wrap.
int64_t AddBias(int64_t sum, int64_t bias) {
  return static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(bias));
}

}  // namespace

Tiling TilingOf(const ConvolutionShape& shape, const Sweep& sweep) {
  constexpr int kWorkPerTap = 2;
  constexpr int kWorkPerOutput = 8;
  const int64_t taps = MostTaps(shape.input, shape.window, sweep);
  return {shape.output.elements() * sweep.output_depth,
          taps * (shape.inputs_per_group() + kWorkPerTap) + kWorkPerOutput};
}

void Convolve(const IntegerConvolution& layer, const ConvolutionData& data, IndexRange elements,
              const Sweep& sweep) {
  const auto sum = WithIntegerType<int8_t, uint8_t, int16_t>(layer.input_type, [&]<class Input>() {
    return WithIntegerType<int8_t, uint8_t, int16_t>(
        layer.weights.dtype, []<class Weight>() { return &SumIntegers<Input, Weight>; });
  });
  const int64_t* bias = BiasOf(layer.bias, data);
  ForEachBlock(layer.shape, sweep, elements, [&](const OutputBlock& block) {
    const BlockSums<int64_t> sums = sum(layer, data, block);
    for (int c = 0; c < block.channels.size(); ++c) {
      const int channel = block.channels.begin + c;
      const int64_t scaled =
          layer.multipliers[channel].Apply(AddBias(sums[c], bias[channel]), layer.rounding);
      if (layer.output_type == DType::kInt64) {
        static_cast<int64_t*>(data.output)[block.first_element + c] = scaled;
      } else {
        StoreInteger(layer.output_type, data.output, block.first_element + c,
                     layer.range.Apply(scaled));
      }
    }
  });
}

void Convolve(const FloatConvolution& layer, const ConvolutionData& data, IndexRange elements,
              const Sweep& sweep) {
  const FloatProducts products{static_cast<const float*>(data.input),
                               WeightsOf<float>(layer.weights, data)};
  const float* bias = BiasOf(layer.bias, data);
  ForEachBlock(layer.shape, sweep, elements, [&](const OutputBlock& block) {
    const BlockSums<float> sums = SumProducts(layer.shape, layer.weights, products, block);
    float* output = static_cast<float*>(data.output) + block.first_element;
    for (int c = 0; c < block.channels.size(); ++c) {
      output[c] = Clamp(sums[c] + bias[block.channels.begin + c], layer.range);
    }
  });
}

// The quantised input is a DynamicQuantization for each batch, followed by the int8 tensor.
size_t QuantizedInputBytes(const DynamicRangeConvolution& layer) {
  return layer.shape.input.batch * sizeof(DynamicQuantization) + layer.shape.input.elements();
}

void QuantizeInput(const DynamicRangeConvolution& layer, const float* input, void* quantized) {
  const Extent& extent = layer.shape.input;
  auto* batches = static_cast<DynamicQuantization*>(quantized);
  auto* values = reinterpret_cast<int8_t*>(batches + extent.batch);
  const size_t size = extent.height * extent.width * extent.channels;
  for (int batch = 0; batch < extent.batch; ++batch) {
    batches[batch] = QuantizeDynamically({input + batch * size, size}, layer.asymmetric_input,
                                         values + batch * size);
  }
}

void Convolve(const DynamicRangeConvolution& layer, const ConvolutionData& data,
              IndexRange elements, const Sweep& sweep) {
  const auto* batches = static_cast<const DynamicQuantization*>(data.input);
  const auto* values = reinterpret_cast<const int8_t*>(batches + layer.shape.input.batch);
  const float* bias = BiasOf(layer.bias, data);
  ForEachBlock(layer.shape, sweep, elements, [&](const OutputBlock& block) {
    const DynamicQuantization& input = batches[block.batch];
    const IntegerProducts<int8_t, int8_t> products{values, WeightsOf<int8_t>(layer.weights, data),
                                                   input.zero_point, 0};
    const BlockSums<int64_t> sums = SumProducts(layer.shape, layer.weights, products, block);
    float* output = static_cast<float*>(data.output) + block.first_element;
    for (int c = 0; c < block.channels.size(); ++c) {
      const int channel = block.channels.begin + c;
      const float scale = input.scale * layer.weight_scales[channel];
      output[c] = Clamp(static_cast<float>(sums[c]) * scale + bias[channel], layer.range);
    }
  });
}

}  // namespace ethosu::kernels
