#pragma once

#include "graph/npu/dataflow/dataflow.h"

namespace ethosu::npu {

// Vela makes some thirty layers of 32-bit arithmetic from an 8-bit softmax. Where the layers are
// just those, their result becomes one softmax of their input, which gives the same bytes.
void RecogniseSoftmax(Dataflow& flow);

}  // namespace ethosu::npu
