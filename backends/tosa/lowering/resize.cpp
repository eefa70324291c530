// TFLite lists each output's position in the input, and TOSA has a formula. We try the formulas
// that TFLite's modes suggest, and take one that gives the very same list.
#include "ops/tosa/resize.h"

#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "backends/tosa/lowering/node_lowering.h"

namespace ethosu::tosa {
namespace {

using kernels::BilinearResize;
using kernels::Interpolation;
using kernels::NearestResize;

// Whether the axis puts this output where the layer has it.
using Agrees = std::function<bool(const ResizeAxis& axis, int output)>;

struct Fit {
  ResizeAxis axis;
  int border;
};

// `unit` is 0 where any will do.
std::optional<Fit> FindFit(int inputs, int outputs, int unit, const Agrees& agrees) {
  constexpr int kMaxSize = 16383;
  constexpr int kMaxEnlargement = 256;
  if (std::max(inputs, outputs) > kMaxSize) return std::nullopt;
  for (const int ends : {0, 1}) {
    const int from = inputs - ends;
    const int to = outputs - ends;
    if (from == 0 || to == 0) continue;
    ResizeAxis axis{unit != 0 ? unit : 2 * to / std::gcd(from, to)};
    axis.step = (axis.unit * from + to / 2) / to;
    for (const int offset : {0, axis.step / 2 - axis.unit / 2, -axis.unit / 2}) {
      axis.offset = offset;
      const int64_t border =
          int64_t{outputs - 1} * axis.step + offset - int64_t{inputs - 1} * axis.unit;
      bool fits = axis.Allows(border) && axis.unit <= kMaxEnlargement * axis.step;
      for (int output = 0; fits && output < outputs; ++output) fits = agrees(axis, output);
      if (fits) return Fit{axis, static_cast<int>(border)};
    }
  }
  return std::nullopt;
}

TensorId Resize(Lowering& graph, const std::optional<Fit>& y, const std::optional<Fit>& x,
                ResizeMode mode, DType output) {
  if (!y || !x) return graph.Refuse("no scale in TOSA gives the same positions");
  return graph.Add(
      "RESIZE",
      {graph.Input(), graph.Sizes({y->axis.unit, y->axis.step, x->axis.unit, x->axis.step}),
       graph.Sizes({y->axis.offset, x->axis.offset}), graph.Sizes({y->border, x->border})},
      output, {{"mode", mode}});
}

TensorId Nearest(Lowering& graph, const NearestResize& layer) {
  const auto fit = [](int inputs, const std::vector<int>& samples) {
    return FindFit(inputs, static_cast<int>(samples.size()), 0, [&](const auto& axis, int output) {
      return axis.Nearest(output, inputs) == samples[output];
    });
  };
  return Resize(graph, fit(layer.input.height, layer.rows), fit(layer.input.width, layer.columns),
                kNearest, Signed(layer.dtype));
}

double PositionOf(const Interpolation& sample) {
  return sample.first + double{sample.fraction} * (sample.second - sample.first);
}

TensorId Bilinear(Lowering& graph, const BilinearResize& layer) {
  if (layer.dtype == DType::kInt16) return graph.Refuse();
  const bool is_float = layer.dtype == DType::kFloat32;
  // uint8 is blended in floats, which with so few bits below the point make no error.
  const bool is_unsigned = layer.dtype == DType::kUint8;
  const int bits = is_unsigned ? 8 : BilinearResize::kFractionBits;
  const auto fit = [&](int inputs, const std::vector<Interpolation>& samples) {
    const double tolerance = is_float ? std::ldexp(inputs, -21) : 0;
    const auto agrees = [&](const ResizeAxis& axis, int output) {
      const Interpolation& sample = samples[output];
      const bool exact_in_floats = std::fmod(std::ldexp(sample.fraction, bits), 1) == 0;
      return std::abs(PositionOf(axis.Interpolate(output, inputs)) - PositionOf(sample)) <=
                 tolerance &&
             (!is_unsigned || exact_in_floats);
    };
    return FindFit(inputs, static_cast<int>(samples.size()), is_float ? 0 : 1 << bits, agrees);
  };
  const TensorId blend =
      Resize(graph, fit(layer.input.height, layer.rows), fit(layer.input.width, layer.columns),
             kBilinear, is_float ? DType::kFloat32 : DType::kInt32);
  if (is_float) return blend;
  const auto rounding = is_unsigned ? kernels::Rounding::kHalfUp : kernels::Rounding::kHalfAway;
  return graph.Rescale({blend, 128 << (2 * bits)}, 0, {{{1, 2 * bits}}, rounding}, DType::kInt8,
                       {0, INT8_MIN, INT8_MAX});
}

}  // namespace

std::optional<TensorId> LowerResize(Lowering& graph) {
  if (const auto* layer = graph.parameters<NearestResize>()) return Nearest(graph, *layer);
  if (const auto* layer = graph.parameters<BilinearResize>()) return Bilinear(graph, *layer);
  return std::nullopt;
}

}  // namespace ethosu::tosa
