// Builds a TOSA graph. Each operator is prepared as it is added, which checks it and gives its
// shape.
#pragma once

#include <deque>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/backend.h"
#include "graph/tosa/dialect.h"
#include "kernels/geometry.h"
#include "kernels/multiplier.h"

namespace ethosu::tosa {

using Settings = std::initializer_list<std::pair<const char*, Attributes::Value>>;

inline Attributes::Value List(const std::vector<int>& values) {
  return std::vector<int64_t>(values.begin(), values.end());
}

// Integers on their way to a RESCALE. Each lies in [−bound, bound).
struct Bounded {
  TensorId tensor;
  int64_t bound;
};

struct Scaling {
  std::vector<kernels::Multiplier> multipliers = {{}};  // One, or one for each channel.
  kernels::Rounding rounding = kernels::Rounding::kDouble;
};

// The first failure stays in status(). After it the methods still give tensors, of no set shape.
class Builder {
 public:
  explicit Builder(MemoryBudget& budget) : budget_(budget) {}

  const Status& status() const { return status_; }
  // Gives some tensor, for the caller to return.
  TensorId Refuse(std::string_view reason = "it has no exact form in TOSA");

  const TensorType& type(TensorId id) const { return tensors_[id].type; }

  TensorId AddTensor(Tensor tensor);
  TensorId Constant(DType dtype, Shape shape, SharedBytes elements);
  TensorId Integers(DType dtype, Shape shape, const std::vector<int64_t>& values);
  // One element, of any type, in a tensor of one axis.
  TensorId Scalar(DType dtype, double value);
  TensorId Sizes(const std::vector<int>& sizes);

  // `name` is without its prefix.
  TensorId Add(std::string_view name, std::vector<TensorId> inputs, DType output,
               Settings settings = {});
  // With the type of its input.
  TensorId Map(std::string_view name, TensorId input, Settings settings = {});
  // For an operator that broadcasts its inputs, which here may differ in rank.
  TensorId Combine(std::string_view name, std::vector<TensorId> inputs, Settings settings = {});
  // With a scalar of the same type on the right.
  TensorId CombineWith(std::string_view name, TensorId left, double right);
  TensorId Multiply(TensorId a, TensorId b, int shift = 0);

  // These add nothing where nothing would change.
  TensorId Reshape(TensorId input, const Shape& shape);
  TensorId Slice(TensorId input, int axis, int first, int count);
  TensorId Transpose(TensorId input, const std::vector<int>& order);
  TensorId Clamp(TensorId input, kernels::FloatRange range, NanMode nan_mode = kPropagateNan);

  // range(scaling × (input − zero_point)) in `output`. Refuses what TOSA would leave open.
  TensorId Rescale(Bounded input, int32_t zero_point, Scaling scaling, DType output,
                   kernels::OutputRange range);
  // To int32.
  Bounded Rescale(Bounded input, int32_t zero_point, const Scaling& scaling);
  // From uint8 to the int8 that is 128 lower, or back.
  TensorId FlipSign(TensorId input);

 protected:
  // Charges what the graph holds.
  void Reserve(size_t bytes);
  void AddNode(Node node, ops::Operation operation);

  std::vector<Tensor> tensors_;
  std::deque<PreparedNode> nodes_;
  std::vector<Reservation> memory_;
  int node_graph_ = 0;  // The position that new nodes have in messages and profiles.
  int node_index_ = 0;

 private:
  std::vector<TensorId> WithEqualRanks(std::vector<TensorId> inputs);

  MemoryBudget& budget_;
  Status status_;
  std::map<TensorId, TensorId> reshaped_from_;
};

}  // namespace ethosu::tosa
