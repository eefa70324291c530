// Sliding windows, AVG_POOL2D and MAX_POOL2D.
#include "ops/tosa/windows.h"

#include <bit>

#include "kernels/plain/pooling.h"
#include "ops/axes.h"
#include "ops/layers/checks.h"
#include "ops/layers/tiled.h"
#include "ops/tosa/layers.h"

namespace ethosu::tosa {
namespace {

using kernels::IndexRange;
using kernels::IntegerPooling;
using kernels::PoolingShape;
using ops::Operands;

// Also sets the output's shape.
Result<PoolingShape> ReadPooling(NodeContext& node) {
  const TensorType& input = node.input(0);
  ETHOSU_TRY(ops::RequireRank(input, 4, "the input"));
  ETHOSU_ASSIGN(const Shape taps, ReadList(node, "kernel", 2, 1));
  ETHOSU_ASSIGN(const SlidingWindow window, ReadWindow(node, taps, false));
  const std::vector<int> pad = node.attributes().Ints("pad");
  if (std::max(pad[0], pad[1]) >= taps[0] || std::max(pad[2], pad[3]) >= taps[1]) {
    return InvalidArgument("pad {} must be smaller than kernel {}", ToString(pad), ToString(taps));
  }
  ETHOSU_TRY(ops::SetOutput(node, input.dtype, window.output));
  return PoolingShape{ops::ExtentOf(input.shape), ops::ExtentOf(window.output),
                      ops::WindowOf(window.axes)};
}

// TOSA divides by multiplying with this, which is too large by up to one part in 2^30.
kernels::Multiplier Reciprocal(int count) {
  const int bits = static_cast<int>(std::bit_width<unsigned>(count - 1));
  return {static_cast<uint32_t>((((uint64_t{1} << 30) + 1) << bits) / count), 30 + bits};
}

Operation AverageByReciprocals(IntegerPooling layer) {
  layer.kind = IntegerPooling::Kind::kScaledSum;
  layer.rounding = kernels::Rounding::kHalfUp;
  const auto run = [](IntegerPooling sum, const Operands& io, IndexRange elements) {
    ForEachBlock(sum.shape, {}, elements, [&](const kernels::OutputBlock& block) {
      sum.multiplier = Reciprocal(block.tap_count());
      Pool(sum, io.inputs[0], io.outputs[0],
           {block.first_element, block.first_element + block.channels.size()});
    });
  };
  return ops::Tiled(layer, TilingOf(layer.shape), run, /*describe=*/false);
}

}  // namespace

// A quotient that is no tie lies 1 / (2 × taps) or more from one. While the reciprocal's excess
// moves it by less, the result is that of a division whose ties go away from zero.
bool DividesExactly(const IntegerPooling& layer) {
  const int64_t largest = SizeOf(layer.input_type) == 1 ? UINT8_MAX : -INT16_MIN;
  return largest * MostTaps(layer.shape.input, layer.shape.window, {}) < 1 << 29;
}

Result<SlidingWindow> ReadWindow(const NodeContext& node, const Shape& taps, bool dilated) {
  const size_t count = taps.size();
  ETHOSU_ASSIGN(const std::vector<int> pad, ReadList(node, "pad", 2 * count, 0));
  ETHOSU_ASSIGN(const std::vector<int> strides, ReadList(node, "stride", count, 1));
  std::vector<int> dilations(count, 1);
  if (dilated) {
    ETHOSU_ASSIGN(dilations, ReadList(node, "dilation", count, 1));
  }
  if (std::ranges::max(pad) > kMaxWindow)
    return Unsupported("pad is {}; the limit is {}", ToString(pad), kMaxWindow);
  SlidingWindow window{.output = node.input(0).shape};
  for (size_t axis = 0; axis < count; ++axis) {
    int& size = window.output[axis + 1];
    const int64_t span = int64_t{taps[axis] - 1} * dilations[axis] + 1;
    const int64_t padded = int64_t{size} + pad[2 * axis] + pad[2 * axis + 1];
    if (span > padded || (padded - span) % strides[axis] != 0) {
      return InvalidArgument("windows that span {} at a stride of {} do not cover {} exactly", span,
                             strides[axis], padded);
    }
    ETHOSU_ASSIGN(size, ops::CheckedSize((padded - span) / strides[axis] + 1));
    window.axes.push_back({taps[axis], strides[axis], dilations[axis], pad[2 * axis]});
  }
  return window;
}

Result<Operation> PrepareAveragePool(NodeContext& node) {
  const DType dtype = node.input(0).dtype;
  ETHOSU_ASSIGN(const PoolingShape shape, ReadPooling(node));
  ETHOSU_ASSIGN(const int32_t input_zero_point, ReadZeroPoint(node, 1, dtype));
  ETHOSU_ASSIGN(const int32_t output_zero_point, ReadZeroPoint(node, 2, dtype));
  if (dtype == DType::kFloat32)
    return LayerOperation(kernels::FloatPooling{kernels::FloatPooling::Kind::kAverage, shape});
  IntegerPooling layer{IntegerPooling::Kind::kAverage, shape, dtype, dtype, input_zero_point};
  layer.range = RangeOf(dtype, output_zero_point);
  return DividesExactly(layer) ? LayerOperation(layer) : AverageByReciprocals(layer);
}

Result<Operation> PrepareMaxPool(NodeContext& node) {
  const DType dtype = node.input(0).dtype;
  ETHOSU_ASSIGN(const PoolingShape shape, ReadPooling(node));
  if (dtype != DType::kFloat32) {
    IntegerPooling layer{IntegerPooling::Kind::kMax, shape, dtype, dtype};
    layer.range = RangeOf(dtype);
    return LayerOperation(layer);
  }
  const auto run = [shape](kernels::FloatChoice choice, const Operands& io, IndexRange elements) {
    Choose(choice, shape, io.input<float>(0), io.output<float>(), elements);
  };
  return ops::Tiled(ReadChoice(node, true), TilingOf(shape), run, /*describe=*/false);
}

}  // namespace ethosu::tosa
