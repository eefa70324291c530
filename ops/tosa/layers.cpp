#include "ops/tosa/layers.h"

#include "kernels/plain/convolution.h"
#include "kernels/plain/matmul.h"
#include "kernels/plain/pooling.h"
#include "ops/layers/tiled.h"

namespace ethosu::tosa {
namespace {

using kernels::IndexRange;
using ops::Operands;

template <class Convolution>
Operation Convolving(Convolution layer, const kernels::Sweep& sweep, bool describe) {
  const kernels::Tiling tiling = TilingOf(layer.shape, sweep);
  const auto run = [sweep](const Convolution& with, const Operands& io, IndexRange elements) {
    const void* weights = with.weights.data.empty() ? io.inputs[1] : nullptr;
    Convolve(with, {io.inputs[0], io.outputs[0], weights}, elements, sweep);
  };
  return ops::Tiled(std::move(layer), tiling, run, describe);
}

template <class Pooling>
Operation Pooled(const Pooling& layer) {
  return ops::Tiled(layer, TilingOf(layer.shape),
                    [](const Pooling& with, const Operands& io, IndexRange elements) {
                      Pool(with, io.inputs[0], io.outputs[0], elements);
                    });
}

struct OperationMaker {
  template <class Convolution>
  Operation operator()(const Convolution& layer) const {
    return Convolving(layer, {}, true);
  }
  template <class Convolution>
  Operation operator()(const kernels::Transposed<Convolution>& transposed) const {
    return Describe(transposed, Convolving(transposed.layer, {.transposed = true}, false));
  }
  Operation operator()(const kernels::IntegerPooling& layer) const { return Pooled(layer); }
  Operation operator()(const kernels::FloatPooling& layer) const { return Pooled(layer); }

  Operation operator()(const kernels::BatchMatMul<kernels::IntegerConvolution>& layer) const {
    constexpr int kWorkPerOutput = 8;
    const int outputs = ElementCount(layer.stacks.output) * layer.rows() * layer.columns();
    return ops::Tiled(layer, {outputs, layer.depth() + kWorkPerOutput},
                      [](const auto& with, const Operands& io, IndexRange elements) {
                        Multiply(with, {io.inputs[0], io.inputs[1], io.outputs[0]}, elements);
                      });
  }
};

template <class... Kinds>
std::optional<Layer> FirstOf(const Operation& operation,
                             std::type_identity<std::variant<Kinds...>> /*kinds*/) {
  std::optional<Layer> layer;
  ((operation.parameters<Kinds>() && (layer = *operation.parameters<Kinds>(), true)) || ...);
  return layer;
}

}  // namespace

Operation LayerOperation(const Layer& layer) { return std::visit(OperationMaker(), layer); }

std::optional<Layer> LayerOf(const Operation& operation) {
  return FirstOf(operation, std::type_identity<Layer>());
}

Operation ConvolutionOperation(kernels::IntegerConvolution layer, const kernels::Sweep& sweep) {
  return Convolving(std::move(layer), sweep, false);
}

Operation ConvolutionOperation(kernels::FloatConvolution layer, const kernels::Sweep& sweep) {
  return Convolving(std::move(layer), sweep, false);
}

}  // namespace ethosu::tosa
