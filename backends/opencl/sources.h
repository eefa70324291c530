// The text of each file in backends/opencl/kernels/, under the file's name.
#pragma once

#include <string_view>

namespace ethosu::opencl::source {

extern const std::string_view common, stages, head;
extern const std::string_view arg_extreme, chain, convolution, copy, depthwise, matmul, pooling,
    resize, softmax;

}  // namespace ethosu::opencl::source
