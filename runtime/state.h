// What an instance keeps from one run to the next.
#pragma once

#include <map>
#include <vector>

#include "common/host_memory.h"
#include "runtime/linker.h"

namespace ethosu::runtime {

// A tensor during a run. It owns nothing.
struct TensorView {
  std::byte* data = nullptr;
  const Shape* shape = nullptr;
  size_t bytes = 0;
  DType dtype = DType::kFloat32;
};

// Gives a variable its first value. As in TFLite that is 0, or for int8 the zero point.
void Clear(const TensorType& type, std::byte* data);

// A copy of a tensor, in memory that grows to fit.
class StoredTensor {
 public:
  // Makes room, so that Assign need not allocate. A failure of either leaves the value as it was.
  Status Reserve(size_t bytes, MemoryBudget& budget);
  Status Assign(const TensorView& value, MemoryBudget& budget);
  TensorView view() const { return {data_, &shape_, bytes_, dtype_}; }

 private:
  HostMemory memory_;
  std::byte* data_ = nullptr;
  Shape shape_;
  size_t bytes_ = 0;
  DType dtype_ = DType::kFloat32;
};

class State {
 public:
  struct Variable {
    StoredTensor value;
    bool assigned = false;
  };

  State(const LinkedModel& model, MemoryBudget& budget)
      : budget_(budget),
        variables_(model.variable_changes_shape.size()),
        has_run_(model.functions.size()) {}

  MemoryBudget& budget() const { return budget_; }

  // The memory of a variable tensor of the linked model.
  Result<std::byte*> MemoryOf(const Tensor& variable);
  // Null if the handle names none.
  Variable* Find(int32_t handle);
  // Whether CALL_ONCE has run the graph to its end.
  bool has_run(int graph) const { return has_run_[graph]; }
  void MarkRun(int graph) { has_run_[graph] = true; }

  // Whether the last run may have changed anything. Kernels write variable tensors unseen.
  bool may_be_written() const { return assigned_in_run_ || !tensors_.empty(); }
  void SetAssignedInRun(bool assigned) { assigned_in_run_ = assigned; }

  void Reset();

 private:
  bool assigned_in_run_ = false;
  MemoryBudget& budget_;
  std::map<const Tensor*, HostMemory> tensors_;
  std::vector<Variable> variables_;
  std::vector<bool> has_run_;
};

}  // namespace ethosu::runtime
