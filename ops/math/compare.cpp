// EQUAL, LESS and their kin, MAXIMUM and MINIMUM.
#include <algorithm>

#include "ops/axes.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/scales.h"

namespace ethosu::ops {
namespace {

// A comparison is the set of outcomes for which it holds.
enum Outcome : unsigned { kUnordered = 1, kLess = 2, kEqual = 4, kGreater = 8 };

template <class T>
bool Holds(unsigned outcomes, T a, T b) {
  return (outcomes & (a < b ? kLess : a > b ? kGreater : a == b ? kEqual : kUnordered)) != 0;
}

// TFLite compares 8-bit values as real numbers with 8 bits after the point.
template <class T>
Operation CompareBytes(const NodeContext& node, const kernels::LoopNest& loops, unsigned outcomes) {
  const auto real = [](const TensorType& type) {
    return kernels::ScaledOperand{type.dtype, type.quantization.zero_point(), 8,
                                  kernels::Multiplier::From(type.quantization.scale())};
  };
  return PairOperation<T>(loops, [outcomes, a = real(node.input(0)), b = real(node.input(1))](
                                     T x, T y) { return Holds(outcomes, a.Apply(x), b.Apply(y)); });
}

Result<Operation> CompareQuantized(const NodeContext& node, const kernels::LoopNest& loops,
                                   unsigned outcomes) {
  ETHOSU_TRY(RequirePerTensorScale(node.input(0)));
  ETHOSU_TRY(RequirePerTensorScale(node.input(1)));
  if (node.input(0).dtype == DType::kInt8) return CompareBytes<int8_t>(node, loops, outcomes);
  if (node.input(0).dtype == DType::kUint8) return CompareBytes<uint8_t>(node, loops, outcomes);
  const auto real = [](const Quantization& quantization) {
    return [scale = double{quantization.scale()}, zero_point = quantization.zero_point()](int x) {
      return scale * (x - zero_point);
    };
  };
  return PairOperation<int16_t>(
      loops, [outcomes, a = real(node.input(0).quantization), b = real(node.input(1).quantization)](
                 int x, int y) { return Holds(outcomes, a(x), b(y)); });
}

Result<Operation> Compare(NodeContext& node, unsigned outcomes) {
  const TensorType& input = node.input(0);
  ETHOSU_TRY(RequireInputType(node, 1, input.dtype));
  ETHOSU_ASSIGN(const kernels::LoopNest loops, BroadcastInputs(node, DType::kBool));
  if (input.dtype == DType::kBool) {
    return PairOperation<uint8_t>(
        loops, [outcomes](uint8_t a, uint8_t b) { return Holds(outcomes, a != 0, b != 0); });
  }
  if (IsQuantized(input) && !input.quantization.empty())
    return CompareQuantized(node, loops, outcomes);
  return Dispatch<float, int8_t, uint8_t, int16_t, int32_t, int64_t>(
      input.dtype, [&]<class T>() -> Result<Operation> {
        return PairOperation<T>(loops, [outcomes](T a, T b) { return Holds(outcomes, a, b); });
      });
}

// Chooses between stored values, whatever their scales, as TFLite does.
Result<Operation> Choose(NodeContext& node, kernels::FloatBinary::Kind kind) {
  if (node.input(0).dtype == DType::kFloat32) return FloatBinaryOperation(node, kind);
  ETHOSU_ASSIGN(const kernels::LoopNest loops, BinaryLoops(node));
  const bool larger = kind == kernels::FloatBinary::Kind::kMaximum;
  // A clamp, which as a table joins its neighbours on every backend.
  const TensorType& output = node.output();
  if (SizeOf(output.dtype) == 1 && node.is_constant(1) && node.input(1).element_count() == 1 &&
      node.input(0).shape == output.shape) {
    ETHOSU_ASSIGN(const SharedBytes stored, node.Value(1));
    const int32_t bound =
        output.dtype == DType::kInt8 ? int32_t{stored.As<int8_t>()[0]} : stored.As<uint8_t>()[0];
    return ByteTableOperation(
        node, [=](int32_t x) { return larger ? std::max(x, bound) : std::min(x, bound); });
  }
  return Dispatch<int8_t, uint8_t, int16_t, int32_t, int64_t>(
      node.output().dtype, [&]<class T>() -> Result<Operation> {
        return PairOperation<T>(
            loops, [larger](T a, T b) { return larger ? std::max(a, b) : std::min(a, b); });
      });
}

}  // namespace

Result<Operation> PrepareEqual(NodeContext& node) { return Compare(node, kEqual); }
Result<Operation> PrepareNotEqual(NodeContext& node) { return Compare(node, ~kEqual); }
Result<Operation> PrepareLess(NodeContext& node) { return Compare(node, kLess); }
Result<Operation> PrepareLessEqual(NodeContext& node) { return Compare(node, kLess | kEqual); }
Result<Operation> PrepareGreater(NodeContext& node) { return Compare(node, kGreater); }
Result<Operation> PrepareGreaterEqual(NodeContext& node) {
  return Compare(node, kGreater | kEqual);
}

Result<Operation> PrepareMaximum(NodeContext& node) {
  return Choose(node, kernels::FloatBinary::Kind::kMaximum);
}
Result<Operation> PrepareMinimum(NodeContext& node) {
  return Choose(node, kernels::FloatBinary::Kind::kMinimum);
}

}  // namespace ethosu::ops
