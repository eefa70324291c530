#include "backends/opencl/layer.h"

#include <algorithm>

#include "backends/opencl/layers/families.h"

namespace ethosu::opencl {
namespace {

Result<Layer> LowerByFamily(const Lowering& node) {
  if (node.prepared.operation.identity) return Layer{node.FirstInputs(1), Alias()};
  for (const auto family : {LowerConvolution, LowerElementwise, LowerReduction, LowerMovement}) {
    if (Lowered layer = family(node)) return std::move(*layer);
  }
  return Unsupported("there is no GPU kernel for it in this form");
}

Status CheckTensor(const Tensor& tensor, const Layer& layer) {
  if (tensor.variable) return Unsupported("variable tensors stay on the CPU");
  if (std::holds_alternative<Standalone>(layer.form)) return {};
  if (tensor.type.element_count() == 0) return Unsupported("it has an empty tensor");
  if (std::holds_alternative<Alias>(layer.form)) return {};
  return RequireQuadType(tensor.type.dtype);
}

}  // namespace

Result<Layer> Lower(const PreparedNode& node, std::span<const Tensor> tensors) {
  ETHOSU_TRY(node.operation.runnable);
  ETHOSU_ASSIGN(Layer layer, LowerByFamily({node, tensors}));
  for (const TensorId id : layer.inputs) ETHOSU_TRY(CheckTensor(tensors[id], layer));
  for (const TensorId id : node.node.outputs) ETHOSU_TRY(CheckTensor(tensors[id], layer));
  return layer;
}

}  // namespace ethosu::opencl
