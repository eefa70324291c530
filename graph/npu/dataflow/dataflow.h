// A program as whole layers over dense tensors, free of the NPU's memory and of its schedule.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "graph/npu/decoder.h"
#include "kernels/softmax.h"
#include "kernels/strided_copy.h"

namespace ethosu::npu {

struct Dataflow {
  // One of the job's inputs.
  struct Given {
    int index = 0;
  };
  using Softmax = std::shared_ptr<const kernels::ByteSoftmax>;
  // It is written once. Its readers may see its bytes as another type and shape.
  struct Value {
    Operand type;
    // Given, a constant, or made from `inputs`. Only a later pass finds a softmax.
    std::variant<Given, SharedBytes, Layer, kernels::Rearrangement, Softmax> definition;
    std::vector<int> inputs;  // Earlier values.
    // The layer is a convolution whose window is that of a kernels::Transposed.
    bool transposed = false;
  };

  std::vector<Value> values;
  std::vector<int> outputs;  // The value of each of the job's.
  std::vector<Reservation> memory;
};

// It gives the outputs that the program gives. `inputs` has the types of the job's. This fails only
// for want of time or memory.
Result<Dataflow> RecoverDataflow(const Job& job, const Program& program,
                                 std::span<const Operand> inputs, MemoryBudget& budget);

}  // namespace ethosu::npu
