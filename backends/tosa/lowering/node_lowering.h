// What the lowering of one node works with, and the functions that lower each kind of layer.
//
// TOSA has no unsigned types, so all of them see a uint8 tensor as the int8 that is 128 lower.
#pragma once

#include <map>
#include <optional>

#include "backends/npu_expansion.h"
#include "backends/tosa/lowering/builder.h"

namespace ethosu::tosa {

class Lowering : public Builder {
 public:
  Lowering(const Subgraph& part, MemoryBudget& budget);

  // Lowers all the nodes.
  Result<std::unique_ptr<const ExpandedSubgraph>> Run() &&;

  // These are about the node that is being lowered.
  const Node& node() const { return current_->node; }
  bool is_identity() const { return current_->operation.identity; }
  template <class Parameters>
  const Parameters* parameters() const {
    return current_->operation.parameters<Parameters>();
  }
  const TensorType& input_type(int index = 0) const;
  const TensorType& output_type(int index = 0) const;
  TensorId Input(int index = 0);
  // `value` has the output's elements, in any shape.
  void SetOutput(TensorId value, int index = 0);

  // The output, from sums. `range` is in the output's own type.
  TensorId Requantize(Bounded sums, Scaling scaling, kernels::OutputRange range);
  // Input `index` less its zero point, in int32 and shifted left.
  Bounded Widen(int index, int32_t zero_point, int left_shift = 0);

 private:
  // The tensor that stands for one of the original's, as the original has it or in signed form.
  TensorId Find(TensorId original, bool as_signed);
  void Lower();
  void Keep();

  const Subgraph& part_;
  const PreparedNode* current_ = nullptr;
  std::map<TensorId, TensorId> values_;   // In the original's type.
  std::map<TensorId, TensorId> flipped_;  // The signed forms of uint8 tensors.
};

inline DType Signed(DType dtype) { return dtype == DType::kUint8 ? DType::kInt8 : dtype; }
inline int32_t Signed(DType dtype, int32_t value) {
  return dtype == DType::kUint8 ? value - 128 : value;
}

// Above the distance of any element of this type from a zero point that TOSA allows.
inline int64_t BoundOf(DType dtype) { return SizeOf(dtype) == 1 ? 256 : 32768; }

// Each gives the node's output, or nothing if the node is not of its kinds.
std::optional<TensorId> LowerWeighted(Lowering& graph);
std::optional<TensorId> LowerPooling(Lowering& graph);
std::optional<TensorId> LowerQuantized(Lowering& graph);
std::optional<TensorId> LowerFloat(Lowering& graph);
std::optional<TensorId> LowerResize(Lowering& graph);
// Sets all the outputs itself. False if the node does more than move elements.
bool LowerMoves(Lowering& graph);

}  // namespace ethosu::tosa
