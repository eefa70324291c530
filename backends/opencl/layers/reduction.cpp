// Pools, reductions, softmax, ARG_MAX and ARG_MIN.
#include "kernels/reduction.h"

#include <limits>

#include "backends/opencl/layers/families.h"
#include "backends/opencl/sources.h"
#include "kernels/pooling.h"
#include "kernels/softmax.h"

namespace ethosu::opencl {
namespace {

using kernels::FloatPooling;
using kernels::FloatReduction;
using kernels::IntegerPooling;

// How pooling.cl folds a window.
struct Fold {
  std::string_view macro;  // Empty for a sum.
  bool averages = false;
  Arguments arguments;
};

Result<Layer> Pool(const Lowering& node, const kernels::PoolingShape& shape, Fold fold) {
  const kernels::Window& window = shape.window;
  if (window.y.dilation != 1 || window.x.dilation != 1) return Unsupported("its window is dilated");
  ETHOSU_TRY(RequireSmallWindow(window, shape.input, shape.output));
  const int columns = std::min(window.x.taps, shape.input.width);
  const int taps = std::min(window.y.taps, shape.input.height) * columns;
  ETHOSU_TRY(RequireShortLoop(taps));
  const auto make = [=, fold = std::move(fold), dtype = node.input(0).dtype](const Site& site) {
    Kernel kernel = StartKernel(source::pooling, dtype,
                                shape.output.pixels() * QuadsOf(shape.output.channels), site);
    kernel.item_work = int64_t{16} * taps;
    if (!fold.macro.empty()) kernel.Define(fold.macro, true);
    AddImages(kernel, shape.input, shape.output);
    kernel.arguments.Add("y", shape.window.y)
        .Add("x", shape.window.x)
        .Add("averages", int{fold.averages})
        .AddAll(fold.arguments, "");
    Slice(kernel, columns, site.device);
    return kernel;
  };
  return Layer{node.FirstInputs(1), Head{make}};
}

Result<Layer> Pool(const Lowering& node, const IntegerPooling& layer) {
  using Kind = IntegerPooling::Kind;
  ETHOSU_TRY(RequireBytes(layer.input_type, layer.input_zero_point));
  ETHOSU_TRY(RequireRange(layer.output_type, layer.range));
  const bool scaled = layer.kind == Kind::kScaledSum;
  if (scaled) ETHOSU_TRY(RequireScale(layer.multiplier, layer.rounding));
  Fold fold{layer.kind == Kind::kMax ? "MAXIMUM" : "", layer.kind == Kind::kAverage};
  fold.arguments.Add("start", layer.kind == Kind::kMax ? int32_t{INT16_MIN} : 0)
      .Add("bytes", Bytes(layer.input_type, layer.input_zero_point))
      .Add("scale", scaled ? layer.multiplier : kernels::Multiplier::From(1))
      .Add("range", layer.range);
  return Pool(node, layer.shape, std::move(fold));
}

Fold FloatFold(FloatReduction::Kind kind, const kernels::FloatRange& range) {
  using Kind = FloatReduction::Kind;
  using Limits = std::numeric_limits<float>;
  const auto fold = [&](std::string_view macro, float start) {
    return Fold{macro, kind == Kind::kMean, Arguments().Add("start", start).Add("range", range)};
  };
  if (kind == Kind::kMax) return fold("MAXIMUM", Limits::lowest());
  if (kind == Kind::kMin) return fold("MINIMUM", Limits::max());
  return kind == Kind::kProduct ? fold("PRODUCT", 1) : fold("", 0);
}

Result<Layer> Pool(const Lowering& node, const FloatPooling& layer) {
  const bool largest = layer.kind == FloatPooling::Kind::kMax;
  Fold fold =
      FloatFold(largest ? FloatReduction::Kind::kMax : FloatReduction::Kind::kMean, layer.range);
  if (layer.kind == FloatPooling::Kind::kL2) fold.macro = "SQUARES";
  return Pool(node, layer.shape, std::move(fold));
}

Result<Layer> Reduce(const Lowering& node, const FloatReduction& layer) {
  const auto [outer, count, inner] = layer.shape;
  return Pool(node, {{outer, 1, count, inner}, {outer, 1, 1, inner}, {.x = {.taps = count}}},
              FloatFold(layer.kind, {}));
}

Kernel StartSoftmax(DType dtype, int rows, int depth, const Site& site) {
  Kernel kernel = StartKernel(source::softmax, dtype, rows, site);
  kernel.item_work = int64_t{64} * depth;
  kernel.Define("WHOLE_QUADS", false);
  kernel.arguments.Add("depth", depth);
  Slice(kernel, depth, site.device);
  return kernel;
}

Result<Layer> Softmax(const Lowering& node, const kernels::FloatSoftmax& layer) {
  ETHOSU_TRY(RequireShortLoop(layer.depth));
  return Layer{node.FirstInputs(1), Head{[&layer](const Site& site) {
                 Kernel kernel = StartSoftmax(DType::kFloat32, layer.rows, layer.depth, site);
                 kernel.arguments.Add("beta", layer.beta);
                 return kernel;
               }}};
}

Result<Layer> Softmax(const Lowering& node, const kernels::ByteSoftmax& layer) {
  ETHOSU_TRY(RequireShortLoop(layer.depth));
  const auto make = [&layer](const Site& site) -> Result<Kernel> {
    ETHOSU_ASSIGN(const Address exponentials, site.constants.AddAll(layer.exponentials));
    const int32_t lowest = layer.output_type == DType::kInt8 ? INT8_MIN : 0;
    Kernel kernel = StartSoftmax(layer.input_type, layer.rows, layer.depth, site);
    kernel.arguments.Add("exponentials", exponentials)
        .Add("bytes", Bytes(layer.input_type, 0))
        .Add("range", kernels::OutputRange{lowest, lowest, lowest + UINT8_MAX});
    return kernel;
  };
  return Layer{node.FirstInputs(1), Head{make}};
}

Result<Layer> FindExtreme(const Lowering& node, const kernels::ArgExtreme& layer) {
  ETHOSU_TRY(RequireQuadType(layer.input_type));
  ETHOSU_TRY(RequireShortLoop(layer.shape.count));
  if (node.output().element_count() == 0) return Unsupported("it has an empty tensor");
  const auto make = [&layer](const Site& site) {
    const auto [outer, count, inner] = layer.shape;
    Kernel kernel = StartKernel(source::arg_extreme, layer.input_type, outer * inner, site);
    kernel.item_work = int64_t{16} * count;
    kernel.arguments.Add("output", site.outputs[0])
        .Add("wide", int{layer.output_type == DType::kInt64})
        .Add("count", count)
        .Add("inner", Divisor(inner))
        .Add("sign", layer.largest ? 1.0F : -1.0F)
        .Add("bytes", Bytes(layer.input_type, 0));
    return std::vector{std::move(kernel)};
  };
  return Layer{node.FirstInputs(1), Standalone{make}};
}

}  // namespace

Lowered LowerReduction(const Lowering& node) {
  if (const auto* layer = node.as<IntegerPooling>()) return Pool(node, *layer);
  if (const auto* layer = node.as<FloatPooling>()) return Pool(node, *layer);
  if (const auto* layer = node.as<FloatReduction>()) return Reduce(node, *layer);
  if (const auto* layer = node.as<kernels::FloatSoftmax>()) return Softmax(node, *layer);
  if (const auto* layer = node.as<kernels::ByteSoftmax>()) return Softmax(node, *layer);
  if (const auto* layer = node.as<kernels::ArgExtreme>()) return FindExtreme(node, *layer);
  return std::nullopt;
}

}  // namespace ethosu::opencl
