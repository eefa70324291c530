#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "backends/backend.h"
#include "kernels/elementwise.h"

namespace ethosu::tosa {

// Finds the tensors that element-wise operators compute from one 8-bit tensor and from scalars, by
// running those operators on all 256 values.
class TableFinder {
 public:
  struct Table {
    TensorId source;
    kernels::ByteTable table;
  };

  TableFinder(std::span<const Tensor> tensors, MemoryBudget& budget)
      : tensors_(tensors), budget_(budget) {}

  // Call for the nodes in order. Gives a table if the node's output is such a tensor, of 8 bits.
  std::optional<Table> Visit(const Node& node);

 private:
  // A tensor's element for each byte of `source`.
  struct Derivation {
    TensorId source = kNoTensor;
    SharedBytes elements;
  };

  std::optional<Derivation> Find(TensorId id) const;
  Result<SharedBytes> RunOn(Node node, std::span<Tensor> operands) const;

  std::span<const Tensor> tensors_;
  MemoryBudget& budget_;
  std::map<TensorId, Derivation> derived_;
};

}  // namespace ethosu::tosa
