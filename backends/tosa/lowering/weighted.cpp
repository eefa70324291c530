// Convolutions of every kind, and matrix products.
#include <algorithm>

#include "backends/tosa/lowering/windows.h"
#include "kernels/convolution.h"
#include "kernels/matmul.h"
#include "ops/tosa/windows.h"

namespace ethosu::tosa {
namespace {

using kernels::BatchMatMul;
using kernels::ConvolutionShape;
using kernels::FloatConvolution;
using kernels::IntegerConvolution;
using kernels::Transposed;
using kernels::Weights;

// Each group takes operators of its own.
constexpr int kMaxGroups = 256;

// What integer and float layers have in common, in TOSA's types.
struct Operands {
  const ConvolutionShape& shape;
  const Weights& weights;
  DType sum_type;
  TensorId bias;
  TensorId input_zero_point;
  TensorId weight_zero_point;
};

Operands OperandsOf(Builder& graph, const FloatConvolution& layer) {
  const TensorId zero = graph.Scalar(DType::kFloat32, 0);
  const Shape channels = {layer.shape.output.channels};
  const auto bias = std::as_bytes(std::span(layer.bias));
  return {layer.shape,
          layer.weights,
          DType::kFloat32,
          graph.Constant(DType::kFloat32, channels, {nullptr, bias}),
          zero,
          zero};
}

Operands OperandsOf(Builder& graph, const IntegerConvolution& layer) {
  const DType input = layer.input_type;
  const DType weights = layer.weights.dtype;
  const DType sums = input == DType::kInt16 ? DType::kInt64 : DType::kInt32;
  return {layer.shape,
          layer.weights,
          sums,
          graph.Integers(sums, {layer.shape.output.channels}, layer.bias),
          graph.Scalar(Signed(input), Signed(input, layer.input_zero_point)),
          graph.Scalar(Signed(weights), Signed(weights, layer.weights.zero_point))};
}

// Of the sums with their bias, whatever the input. Without weights, whatever those are too.
int64_t BoundOfSums(const IntegerConvolution& layer) {
  constexpr int64_t kTooLarge = int64_t{1} << 48;
  const Weights& weights = layer.weights;
  const int taps = layer.shape.window.taps();
  const int inputs = layer.shape.inputs_per_group();
  if (weights.data.empty()) return BoundOf(layer.input_type) * BoundOf(weights.dtype) * inputs + 1;
  const uint8_t* bytes = weights.data.As<uint8_t>().data();
  const int flip = weights.dtype == DType::kInt8 ? 128 : 0;
  int64_t bound = 0;
  for (int output = 0; output < layer.shape.output.channels; ++output) {
    int64_t total = 0;
    for (int tap = 0; tap < taps; ++tap) {
      for (int input = 0; input < inputs; ++input) {
        const int weight = (bytes[weights.IndexOf(output, tap, input)] ^ flip) - flip;
        total += std::abs(weight - weights.zero_point);
      }
    }
    const int64_t bias = std::abs(std::clamp(layer.bias[output], -kTooLarge, kTooLarge));
    bound = std::max(bound, total * BoundOf(layer.input_type) + bias + 1);
  }
  return bound;
}

TensorId Finish(Lowering& graph, const FloatConvolution& layer, TensorId sums) {
  return graph.Clamp(sums, layer.range);
}

TensorId Finish(Lowering& graph, const IntegerConvolution& layer, TensorId sums) {
  const int64_t bound = BoundOfSums(layer);
  if (layer.output_type != DType::kInt32)
    return graph.Requantize({sums, bound}, {layer.multipliers, layer.rounding}, layer.range);
  return bound <= INT32_MAX ? sums : graph.Refuse("its sums could overflow in TOSA");
}

// The weights as they lie.
TensorId WeightsAs(Builder& graph, const Weights& weights, const Shape& shape) {
  const TensorId stored = graph.Constant(weights.dtype, shape, weights.data);
  return weights.dtype == DType::kUint8 ? graph.FlipSign(stored) : stored;
}

// As [output channels, height, width, input channels of a group].
TensorId DenseWeights(Builder& graph, const Operands& layer) {
  const int outputs = layer.shape.output.channels;
  const int inputs = layer.shape.inputs_per_group();
  const kernels::Window& window = layer.shape.window;
  const Shape shape = {outputs, window.y.taps, window.x.taps, inputs};
  if (layer.weights.output_stride != 1) return WeightsAs(graph, layer.weights, shape);
  const TensorId columns = WeightsAs(graph, layer.weights, {window.taps() * inputs, outputs});
  return graph.Reshape(graph.Transpose(columns, {1, 0}), shape);
}

TensorId Convolve(Lowering& graph, const Operands& layer) {
  const auto& [input, output, window, groups] = layer.shape;
  const CoveredImage covered = Cover(graph, graph.Input(), input, output, window);
  const auto add = [&](std::string_view name, TensorId image, TensorId weights, TensorId bias) {
    return graph.Add(
        name, {image, weights, bias, layer.input_zero_point, layer.weight_zero_point},
        layer.sum_type,
        {{"pad", covered.pad},
         {"stride", covered.stride},
         {"dilation", List({layer.shape.window.y.dilation, layer.shape.window.x.dilation})},
         {"acc_type", AccumulatorOf(graph.input_type().dtype)}});
  };
  const int inputs = layer.shape.inputs_per_group();
  const int outputs = layer.shape.outputs_per_group();
  if (inputs == 1 && layer.weights.output_stride == 1) {
    const Shape shape = {window.y.taps, window.x.taps, groups, outputs};
    return add("DEPTHWISE_CONV2D", covered.image, WeightsAs(graph, layer.weights, shape),
               layer.bias);
  }
  if (groups > kMaxGroups) return graph.Refuse("TOSA has no convolution of so many groups");
  if (groups > 1 && layer.sum_type == DType::kInt64) {
    return graph.Refuse("TOSA cannot join the int48 sums of several groups");
  }
  const TensorId weights = DenseWeights(graph, layer);
  std::vector<TensorId> parts;
  for (int group = 0; group < groups; ++group) {
    const TensorId image = graph.Slice(covered.image, 3, group * inputs, inputs);
    const TensorId own_weights = graph.Slice(weights, 0, group * outputs, outputs);
    parts.push_back(
        add("CONV2D", image, own_weights, graph.Slice(layer.bias, 0, group * outputs, outputs)));
  }
  return groups == 1 ? parts[0] : graph.Add("CONCAT", parts, layer.sum_type, {{"axis", 3}});
}

TensorId ConvolveTransposed(Lowering& graph, const Operands& layer, int input_index) {
  const auto& [input, output, window, groups] = layer.shape;
  if (std::max({window.y.taps, window.y.stride, window.x.taps, window.x.stride}) > kMaxWindow)
    return graph.Refuse("its window or stride is too large for TOSA");
  const auto after = [](const kernels::WindowAxis& axis, int inputs, int outputs) {
    const int64_t pad = outputs + axis.pad - (int64_t{inputs - 1} * axis.stride + axis.taps);
    return static_cast<int>(std::max<int64_t>(pad, INT32_MIN));
  };
  const std::vector<int> pad = {-window.y.pad, after(window.y, input.height, output.height),
                                -window.x.pad, after(window.x, input.width, output.width)};
  if (std::ranges::max(pad) > kMaxWindow) return graph.Refuse("its padding is too large for TOSA");
  return graph.Add("TRANSPOSE_CONV2D",
                   {graph.Input(input_index), DenseWeights(graph, layer), layer.bias,
                    layer.input_zero_point, layer.weight_zero_point},
                   layer.sum_type,
                   {{"out_pad", List(pad)},
                    {"stride", List({window.y.stride, window.x.stride})},
                    {"acc_type", AccumulatorOf(graph.input_type(input_index).dtype)}});
}

// Input `index` as [matrices, rows, columns], with a matrix for each of the output's.
TensorId Matrices(Lowering& graph, int index, const kernels::MatrixStacks& stacks, int rows,
                  int columns, bool transposed) {
  Shape stack = index == 0 ? stacks.left : stacks.right;
  TensorId x = graph.Input(index);
  if (transposed)
    x = graph.Transpose(graph.Reshape(x, {ElementCount(stack), columns, rows}), {0, 2, 1});
  if (stack != stacks.output) {
    std::vector<int> multiples(stack.size() + 1, 1);
    std::ranges::transform(stacks.output, stack, multiples.begin(), std::divides());
    stack.push_back(rows * columns);
    x = graph.Reshape(x, stack);
    x = graph.Add("TILE", {x, graph.Sizes(multiples)}, Signed(graph.input_type(index).dtype));
  }
  return graph.Reshape(x, {ElementCount(stacks.output), rows, columns});
}

template <class Product>
TensorId Multiply(Lowering& graph, const BatchMatMul<Product>& layer) {
  if (layer.depth() == 0) return graph.Refuse("TOSA has no empty tensors");
  const Operands operands = OperandsOf(graph, layer.product);
  return graph.Add(
      "MATMUL",
      {Matrices(graph, 0, layer.stacks, layer.rows(), layer.depth(), layer.left_transposed),
       Matrices(graph, 1, layer.stacks, layer.depth(), layer.columns(),
                layer.product.weights.output_stride != 1),
       operands.input_zero_point, operands.weight_zero_point},
      operands.sum_type);
}

template <class Layer>
std::optional<TensorId> LowerAny(Lowering& graph) {
  if (const auto* layer = graph.parameters<Layer>())
    return Finish(graph, *layer, Convolve(graph, OperandsOf(graph, *layer)));
  if (const auto* transposed = graph.parameters<Transposed<Layer>>()) {
    const Layer& layer = transposed->layer;
    return Finish(graph, layer,
                  ConvolveTransposed(graph, OperandsOf(graph, layer), transposed->input));
  }
  if (const auto* matmul = graph.parameters<BatchMatMul<Layer>>())
    return Finish(graph, matmul->product, Multiply(graph, *matmul));
  return std::nullopt;
}

}  // namespace

std::optional<TensorId> LowerWeighted(Lowering& graph) {
  if (graph.parameters<kernels::DynamicRangeConvolution>())
    return graph.Refuse("TOSA cannot quantise a layer's input as it arrives");
  const std::optional<TensorId> output = LowerAny<IntegerConvolution>(graph);
  return output ? output : LowerAny<FloatConvolution>(graph);
}

}  // namespace ethosu::tosa
