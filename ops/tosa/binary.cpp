// The element-wise operators of two inputs that TFLite lacks, or defines in another way.
#include "ops/math/binary.h"

#include "ops/axes.h"
#include "ops/tosa/operands.h"

namespace ethosu::ops {
Prepare PrepareMaximum, PrepareMinimum, PrepareMul;
}

namespace ethosu::tosa {
namespace {

// `function` takes and gives int64, and the result wraps to the inputs' type.
template <class Function>
Result<Operation> MapIntegerPairs(NodeContext& node, Function function) {
  ETHOSU_ASSIGN(const kernels::LoopNest loops, ops::BinaryLoops(node));
  return ops::Dispatch<int8_t, int16_t, int32_t>(
      node.output().dtype, [&]<class T>() -> Result<Operation> {
        return ops::PairOperation<T>(
            loops, [function](T a, T b) { return static_cast<T>(function(a, b)); });
      });
}

// TOSA leaves a shift past the type's width open. Here it shifts all bits out.
int64_t Distance(int64_t bits) { return std::clamp<int64_t>(bits, 0, 32); }

Result<Operation> PrepareChoice(NodeContext& node, bool larger) {
  if (node.input(0).dtype != DType::kFloat32)
    return larger ? ops::PrepareMaximum(node) : ops::PrepareMinimum(node);
  ETHOSU_ASSIGN(const kernels::LoopNest loops, ops::BinaryLoops(node));
  return Operation::Plain([loops, choice = ReadChoice(node, larger)](const ops::Operands& io) {
    Choose(choice, loops, io.input<float>(0), io.input<float>(1), io.output<float>());
  });
}

}  // namespace

Result<Operation> PrepareArithmeticRightShift(NodeContext& node) {
  const int64_t round = node.attributes().Bool("round") ? 1 : 0;
  return MapIntegerPairs(node, [round](int64_t x, int64_t bits) {
    return (x + (round << Distance(bits) >> 1)) >> Distance(bits);
  });
}

Result<Operation> PrepareLogicalRightShift(NodeContext& node) {
  const int64_t mask = (int64_t{1} << (8 * SizeOf(node.input(0).dtype))) - 1;
  return MapIntegerPairs(node,
                         [mask](int64_t x, int64_t bits) { return (x & mask) >> Distance(bits); });
}

Result<Operation> PrepareLogicalLeftShift(NodeContext& node) {
  return MapIntegerPairs(node, [](int64_t x, int64_t bits) { return x << Distance(bits); });
}

Result<Operation> PrepareBitwiseAnd(NodeContext& node) {
  return MapIntegerPairs(node, std::bit_and<int64_t>());
}

Result<Operation> PrepareBitwiseOr(NodeContext& node) {
  return MapIntegerPairs(node, std::bit_or<int64_t>());
}

Result<Operation> PrepareMaximum(NodeContext& node) { return PrepareChoice(node, true); }
Result<Operation> PrepareMinimum(NodeContext& node) { return PrepareChoice(node, false); }

// Integers give int32. A product of two int32 can be shifted right, with ties rounded up.
Result<Operation> PrepareMul(NodeContext& node) {
  const DType dtype = node.input(0).dtype;
  ETHOSU_ASSIGN(const std::vector<int64_t> shifts, ReadIntegers(node, 2, DType::kInt8, 1));
  const int64_t shift = shifts[0];
  if (shift < 0 || shift > (dtype == DType::kInt32 ? 63 : 0))
    return InvalidArgument("a product of {} cannot have the shift {}", NameOf(dtype), shift);
  if (dtype == DType::kFloat32) return ops::PrepareMul(node);
  ETHOSU_TRY(ops::RequireInputType(node, 1, dtype));
  ETHOSU_ASSIGN(const kernels::LoopNest loops, ops::BroadcastInputs(node, DType::kInt32));
  return ops::Dispatch<int8_t, int16_t, int32_t>(dtype, [&]<class T>() -> Result<Operation> {
    return ops::PairOperation<T>(loops, [shift](T a, T b) {
      const int64_t product = int64_t{a} * b;
      return static_cast<int32_t>(shift == 0 ? product : ((product >> (shift - 1)) + 1) >> 1);
    });
  });
}

}  // namespace ethosu::tosa
