#pragma once

#include "kernels/softmax.h"
#include "ops/operation.h"

namespace ethosu::ops {

Operation MakeSoftmax(const kernels::ByteSoftmax& layer);

}  // namespace ethosu::ops
