// Finds the first tensor on which two runs of a model part ways.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/inputs/samples.h"
#include "cli/probed_model.h"
#include "cli/tensor_difference.h"

namespace ethosu::cli {

struct Comparison {
  const Device& device;
  const ProbedModel& subject;
  // The same file, or with `by_name` one that shares only some of its tensors.
  const ProbedModel& reference;
  bool by_name = false;
  const std::vector<Sample>& samples;  // They run in order, from the model's initial state.
  double tolerance = 0;                // See TensorDifference.
};

// Where it is in the subject.
struct Divergence {
  size_t sample = 0;
  size_t position = 0;  // Of the node that writes it, in the order of execution.
  TensorId tensor = kNoTensor;
  std::vector<int> shape;
  TensorDifference difference;
  std::string backend;           // Empty if it was worked out at load.
  bool only_when_fused = false;  // With the operators before it.
};

struct Verdict {
  size_t tensors = 0;  // How many the two have in common.
  bool outputs_differ = false;
  std::optional<Divergence> first;
};

Verdict Compare(const Comparison& comparison);

}  // namespace ethosu::cli
