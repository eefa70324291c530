// RESIZE.
#include "ops/tosa/resize.h"

#include <array>

#include "graph/tosa/dialect.h"
#include "kernels/plain/resize.h"
#include "ops/axes.h"
#include "ops/layers/checks.h"
#include "ops/layers/tiled.h"
#include "ops/layers/window.h"
#include "ops/tosa/operands.h"

namespace ethosu::tosa {
namespace {

using kernels::IndexRange;
using ops::Operands;

struct Resize {
  kernels::Extent input;
  kernels::Extent output;
  std::array<ResizeAxis, 2> axes;  // Rows, and columns.

  kernels::Tiling tiling() const {
    return {output.batch * output.height, int64_t{output.width} * output.channels};
  }
};

// Also sets the output's shape.
Result<Resize> ReadResize(NodeContext& node, DType output_type) {
  ETHOSU_TRY(ops::RequireRank(node.input(0), 4, "the input"));
  ETHOSU_ASSIGN(const std::vector<int> scale, ops::IntegerList(node, 1, 4));
  ETHOSU_ASSIGN(const std::vector<int> offset, ops::IntegerList(node, 2, 2));
  ETHOSU_ASSIGN(const std::vector<int> border, ops::IntegerList(node, 3, 2));
  Resize resize{ops::ExtentOf(node.input(0).shape)};
  Shape output = node.input(0).shape;
  for (const int index : {0, 1}) {
    const ResizeAxis axis{scale[2 * index], scale[2 * index + 1], offset[index]};
    int& size = output[index + 1];
    const int64_t length = int64_t{size - 1} * axis.unit - axis.offset + border[index];
    if (!axis.Allows(border[index]) || length < 0 || length % axis.step != 0) {
      return InvalidArgument("scale {}, offset {} and border {} do not fit the shape {}",
                             ToString(scale), ToString(offset), ToString(border),
                             ToString(node.input(0).shape));
    }
    ETHOSU_ASSIGN(size, ops::CheckedSize(length / axis.step + 1));
    resize.axes[index] = axis;
  }
  ETHOSU_TRY(ops::SetOutput(node, output_type, output));
  resize.output = ops::ExtentOf(output);
  return resize;
}

template <class Layer, class Sample>
Result<Operation> Resample(NodeContext& node, Sample (ResizeAxis::*locate)(int, int) const) {
  const DType dtype = node.input(0).dtype;
  ETHOSU_ASSIGN(const Resize resize, ReadResize(node, dtype));
  Layer layer{resize.input, resize.output, dtype};
  ETHOSU_TRY(node.Reserve((layer.output.height + layer.output.width) * sizeof(Sample),
                          "a resize's positions"));
  for (int row = 0; row < layer.output.height; ++row)
    layer.rows.push_back((resize.axes[0].*locate)(row, layer.input.height));
  for (int column = 0; column < layer.output.width; ++column)
    layer.columns.push_back((resize.axes[1].*locate)(column, layer.input.width));
  return ops::Tiled(std::move(layer), resize.tiling(),
                    [](const Layer& with, const Operands& io, IndexRange rows) {
                      kernels::Resize(with, io.inputs[0], io.outputs[0], rows);
                    });
}

// The result is too large by the product of the two axes' units.
template <class T, class Sum>
void BlendIntegers(const Resize& resize, const Operands& io, IndexRange rows) {
  const auto& [input, output, axes] = resize;
  const int channels = input.channels;
  Sum* to = io.output<Sum>() + rows.begin * output.width * channels;
  for (int row = rows.begin; row < rows.end; ++row) {
    const ResizeAxis::Sample y = axes[0].Locate(row % output.height, input.height);
    const T* image = io.input<T>(0) + row / output.height * input.height * input.width * channels;
    const T* top = image + y.first * input.width * channels;
    const T* bottom = image + y.second * input.width * channels;
    const auto down = [&](int at) {
      return Sum{top[at]} * (resize.axes[0].unit - y.weight) + Sum{bottom[at]} * y.weight;
    };
    for (int column = 0; column < output.width; ++column) {
      const ResizeAxis::Sample x = axes[1].Locate(column, input.width);
      for (int c = 0; c < channels; ++c) {
        *to++ = down(x.first * channels + c) * (axes[1].unit - x.weight) +
                down(x.second * channels + c) * x.weight;
      }
    }
  }
}

}  // namespace

Result<Operation> PrepareResize(NodeContext& node) {
  const DType dtype = node.input(0).dtype;
  const int mode = node.attributes().Int("mode");
  if (mode == kNearest) return Resample<kernels::NearestResize>(node, &ResizeAxis::Nearest);
  if (mode != kBilinear) return InvalidArgument("mode {} is unknown", mode);
  if (dtype == DType::kFloat32)
    return Resample<kernels::BilinearResize>(node, &ResizeAxis::Interpolate);
  const bool bytes = dtype == DType::kInt8;
  ETHOSU_ASSIGN(const Resize resize, ReadResize(node, bytes ? DType::kInt32 : DType::kInt64));
  return ops::Tiled(resize, resize.tiling(),
                    bytes ? BlendIntegers<int8_t, int32_t> : BlendIntegers<int16_t, int64_t>,
                    /*describe=*/false);
}

}  // namespace ethosu::tosa
