// 8-bit 3×3 convolutions with a quarter of the multiplications, and the very same sums.
#pragma once

#include "kernels/convolution.h"
#include "kernels/simd/kernel.h"

namespace ethosu::simd {

// Whether it is exact for a layer that has passed CheckByteConvolution.
bool FitsByteWinograd(const kernels::IntegerConvolution& layer);
// And faster than the direct way.
bool SuitsByteWinograd(const kernels::IntegerConvolution& layer, const Target& target);

Result<std::unique_ptr<Kernel>> MakeByteWinograd(const kernels::IntegerConvolution& layer,
                                                 const Target& target);

}  // namespace ethosu::simd
