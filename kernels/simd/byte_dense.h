// Kernels for 8-bit layers that make one pixel from their whole input: a dense layer at a batch of
// one. Each takes layers that have passed CheckByteConvolution.
#pragma once

#include "kernels/convolution.h"
#include "kernels/simd/kernel.h"

namespace ethosu::simd {

// Too few outputs to fill a vector, so vectors run along the input.
bool SuitsFewOutputs(const kernels::IntegerConvolution& layer, Isa isa);
Result<std::unique_ptr<Kernel>> MakeFewOutputs(const kernels::IntegerConvolution& layer,
                                               const Target& target);

// The input is never negative, as after a ReLU, so much of it is likely to be zero.
bool SuitsSparseDense(const kernels::IntegerConvolution& layer);
Result<std::unique_ptr<Kernel>> MakeSparseDense(const kernels::IntegerConvolution& layer,
                                                const Target& target);

}  // namespace ethosu::simd
