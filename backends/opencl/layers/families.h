// The families of layers, and what they share.
#pragma once

#include <optional>

#include "backends/opencl/layer.h"

namespace ethosu::opencl {

struct Lowering {
  const PreparedNode& prepared;
  std::span<const Tensor> tensors;

  template <class Parameters>
  const Parameters* as() const {
    return prepared.operation.parameters<Parameters>();
  }
  const TensorType& input(int index) const { return tensors[prepared.node.inputs[index]].type; }
  const TensorType& output() const { return tensors[prepared.node.outputs[0]].type; }
  std::vector<TensorId> FirstInputs(int count) const {
    return {prepared.node.inputs.begin(), prepared.node.inputs.begin() + count};
  }
};

// Nothing, for a node of another family.
using Lowered = std::optional<Result<Layer>>;

Lowered LowerConvolution(const Lowering& node);
Lowered LowerElementwise(const Lowering& node);
Lowered LowerReduction(const Lowering& node);
Lowered LowerMovement(const Lowering& node);

// Kernels compute on float32, or on bytes.
Status RequireQuadType(DType dtype);
// An 8-bit integer type that can hold its zero point.
Status RequireBytes(DType dtype, int32_t zero_point);
Status RequireRange(DType dtype, const kernels::OutputRange& range);
// One that `multiply` in common.cl applies exactly.
Status RequireScale(const kernels::Multiplier& multiplier, kernels::Rounding rounding);
// A run cannot stop inside a work-item, so each must be short.
Status RequireShortLoop(int64_t steps);
// No coordinate of a tap may overflow an int.
Status RequireSmallWindow(const kernels::Window& window, const kernels::Extent& input,
                          const kernels::Extent& output);

inline int QuadsOf(int elements) { return (elements + 3) / 4; }

// A kernel that uses head.cl, and reads the site's first input.
Kernel StartKernel(std::string_view body, DType input_type, int items, const Site& site);
// Tells it the sizes of two images. With `groups`, no quad of channels spans two groups.
void AddImages(Kernel& kernel, const kernels::Extent& input, const kernels::Extent& output,
               int groups = 1);
// Cuts each item's loop of `steps` into slices, if the items alone leave the device idle.
void Slice(Kernel& kernel, int steps, const DeviceTraits& device);

}  // namespace ethosu::opencl
