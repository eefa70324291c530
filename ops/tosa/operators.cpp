#include "ops/tosa/operators.h"

#include <algorithm>

#include "graph/tosa/dialect.h"

namespace ethosu::ops {

// TFLite's operators, where one does the same with the same inputs.
Prepare PrepareAbs, PrepareAdd, PrepareBitwiseXor, PrepareCeil, PrepareConcatenation, PrepareCos,
    PrepareDiv, PrepareEqual, PrepareExp, PrepareFloor, PrepareGreater, PrepareGreaterEqual,
    PrepareLog, PrepareLogicalAnd, PrepareLogicalNot, PrepareLogicalOr, PrepareLogistic,
    PrepareNotEqual, PreparePad, PreparePow, PrepareReshape, PrepareRsqrt, PrepareSelectV2,
    PrepareSin, PrepareSlice, PrepareSub, PrepareTanh, PrepareTile;

}  // namespace ethosu::ops

namespace ethosu::tosa {

ops::Prepare PrepareConv2D, PrepareConv3D, PrepareDepthwiseConv2D, PrepareTransposeConv2D,
    PrepareMatMul;
ops::Prepare PrepareAveragePool, PrepareMaxPool;
ops::Prepare PrepareArithmeticRightShift, PrepareLogicalRightShift, PrepareLogicalLeftShift,
    PrepareBitwiseAnd, PrepareBitwiseOr, PrepareMaximum, PrepareMinimum, PrepareMul;
ops::Prepare PrepareBitwiseNot, PrepareCast, PrepareClamp, PrepareClz, PrepareErf, PrepareNegate,
    PrepareReciprocal, PrepareTable;
ops::Prepare PrepareArgMax, PrepareReduceAll, PrepareReduceAny, PrepareReduceMax, PrepareReduceMin,
    PrepareReduceProduct, PrepareReduceSum;
ops::Prepare PrepareGather, PrepareIdentity, PrepareReverse, PrepareScatter, PrepareTranspose;
ops::Prepare PrepareRescale, PrepareResize;

std::span<const ops::Operator> Operators() {
  using enum DType;
  using ops::TypeSet;
  constexpr TypeSet kFloat = {kFloat32};
  constexpr TypeSet kIntegers = {kInt8, kInt16, kInt32};
  constexpr TypeSet kActivations = {kInt8, kInt16, kFloat32};
  constexpr TypeSet kWide = {kInt32, kFloat32};
  constexpr TypeSet kNumbers = kIntegers | kFloat;
  constexpr TypeSet kElements = kNumbers | TypeSet{kBool};
  constexpr TypeSet kMoved = kElements | TypeSet{kInt64};
  static constexpr ops::Operator kOperators[] = {
      {"tosa.ABS", ops::PrepareAbs, kWide},
      {"tosa.ADD", ops::PrepareAdd, kWide, 2},
      {"tosa.ARGMAX", PrepareArgMax, kNumbers},
      {"tosa.ARITHMETIC_RIGHT_SHIFT", PrepareArithmeticRightShift, kIntegers, 2},
      {"tosa.AVG_POOL2D", PrepareAveragePool, kActivations, 3},
      {"tosa.BITWISE_AND", PrepareBitwiseAnd, kIntegers, 2},
      {"tosa.BITWISE_NOT", PrepareBitwiseNot, kIntegers},
      {"tosa.BITWISE_OR", PrepareBitwiseOr, kIntegers, 2},
      {"tosa.BITWISE_XOR", ops::PrepareBitwiseXor, kIntegers, 2},
      {"tosa.CAST", PrepareCast, kElements},
      {"tosa.CEIL", ops::PrepareCeil, kFloat},
      {"tosa.CLAMP", PrepareClamp, kNumbers},
      {"tosa.CLZ", PrepareClz, {kInt32}},
      {"tosa.CONCAT", ops::PrepareConcatenation, kMoved},
      {"tosa.CONV2D", PrepareConv2D, kActivations, 5},
      {"tosa.CONV3D", PrepareConv3D, kActivations, 5},
      {"tosa.COS", ops::PrepareCos, kFloat},
      {"tosa.DEPTHWISE_CONV2D", PrepareDepthwiseConv2D, kActivations, 5},
      {"tosa.EQUAL", ops::PrepareEqual, kWide, 2},
      {"tosa.ERF", PrepareErf, kFloat},
      {"tosa.EXP", ops::PrepareExp, kFloat},
      {"tosa.FLOOR", ops::PrepareFloor, kFloat},
      {"tosa.GATHER", PrepareGather, kElements, 2},
      {"tosa.GREATER", ops::PrepareGreater, kWide, 2},
      {"tosa.GREATER_EQUAL", ops::PrepareGreaterEqual, kWide, 2},
      {"tosa.IDENTITY", PrepareIdentity, kMoved},
      {"tosa.INTDIV", ops::PrepareDiv, {kInt32}, 2},
      {"tosa.LOG", ops::PrepareLog, kFloat},
      {"tosa.LOGICAL_AND", ops::PrepareLogicalAnd, {kBool}, 2},
      {"tosa.LOGICAL_LEFT_SHIFT", PrepareLogicalLeftShift, kIntegers, 2},
      {"tosa.LOGICAL_NOT", ops::PrepareLogicalNot, {kBool}},
      {"tosa.LOGICAL_OR", ops::PrepareLogicalOr, {kBool}, 2},
      {"tosa.LOGICAL_RIGHT_SHIFT", PrepareLogicalRightShift, kIntegers, 2},
      {"tosa.LOGICAL_XOR", ops::PrepareNotEqual, {kBool}, 2},
      {"tosa.MATMUL", PrepareMatMul, kActivations, 4},
      {"tosa.MAXIMUM", PrepareMaximum, kWide, 2},
      {"tosa.MAX_POOL2D", PrepareMaxPool, kActivations},
      {"tosa.MINIMUM", PrepareMinimum, kWide, 2},
      {"tosa.MUL", PrepareMul, kNumbers, 3},
      {"tosa.NEGATE", PrepareNegate, kNumbers, 3},
      {"tosa.PAD", ops::PreparePad, kMoved, 3},
      {"tosa.POW", ops::PreparePow, kFloat, 2},
      {"tosa.RECIPROCAL", PrepareReciprocal, kFloat},
      {"tosa.REDUCE_ALL", PrepareReduceAll, {kBool}},
      {"tosa.REDUCE_ANY", PrepareReduceAny, {kBool}},
      {"tosa.REDUCE_MAX", PrepareReduceMax, kNumbers},
      {"tosa.REDUCE_MIN", PrepareReduceMin, kNumbers},
      {"tosa.REDUCE_PRODUCT", PrepareReduceProduct, kFloat},
      {"tosa.REDUCE_SUM", PrepareReduceSum, kWide},
      {"tosa.RESCALE", PrepareRescale, kIntegers | TypeSet{kInt64, kUint8, kUint16}, 5},
      {"tosa.RESHAPE", ops::PrepareReshape, kMoved, 2},
      {"tosa.RESIZE", PrepareResize, kActivations, 4},
      {"tosa.REVERSE", PrepareReverse, kMoved},
      {"tosa.RSQRT", ops::PrepareRsqrt, kFloat},
      {"tosa.SCATTER", PrepareScatter, kElements, 3},
      {"tosa.SELECT", ops::PrepareSelectV2, kElements, 3, 1, 1},
      {"tosa.SIGMOID", ops::PrepareLogistic, kFloat},
      {"tosa.SIN", ops::PrepareSin, kFloat},
      {"tosa.SLICE", ops::PrepareSlice, kMoved, 3},
      {"tosa.SUB", ops::PrepareSub, kWide, 2},
      {"tosa.TABLE", PrepareTable, {kInt8, kInt16}, 2},
      {"tosa.TANH", ops::PrepareTanh, kFloat},
      {"tosa.TILE", ops::PrepareTile, kMoved, 2},
      {"tosa.TRANSPOSE", PrepareTranspose, kMoved},
      {"tosa.TRANSPOSE_CONV2D", PrepareTransposeConv2D, kActivations, 5},
  };
  static_assert(std::ranges::is_sorted(kOperators, {}, &ops::Operator::name));
  return kOperators;
}

Status CheckTensors(const ops::NodeContext& node) {
  const int inputs = node.input_count();
  for (int index = 0; index < inputs + node.output_count(); ++index) {
    if (index < inputs && !node.has_input(index))
      return InvalidArgument("input {} is missing", index);
    const Tensor& tensor =
        index < inputs ? node.input_tensor(index) : node.output_tensor(index - inputs);
    if (!tensor.unsupported.empty()) return Unsupported("{}", tensor.unsupported);
    // A .tflite file can give a custom operator one of these names.
    if (tensor.variable || !tensor.type.quantization.empty())
      return Unsupported("a TOSA operator takes no variables, and no tensors with scales");
  }
  return {};
}

Result<ops::Operation> Prepare(const ops::Operator& op, ops::NodeContext& node) {
  for (int index = 0; index < node.input_count(); ++index) {
    // The sizes of a scalar are an empty list.
    const bool may_be_sizes = index > 0 && node.input(index).shape == Shape{0};
    if (node.input(index).element_count() == 0 && !may_be_sizes)
      return InvalidArgument("input {} is empty, which TOSA does not allow", index);
  }
  Result<ops::Operation> operation = op.prepare(node);
  if (!operation.ok() || !node.attributes().Has(kDeclaredShape)) return operation;
  const Shape declared = node.attributes().Ints(kDeclaredShape);
  const auto fits = [](int size, int given) { return size == given || given == kOpenDimension; };
  if (std::ranges::equal(node.output().shape, declared, fits)) return operation;
  return InvalidArgument("its output has the shape {}, but the file says {}",
                         ToString(node.output().shape), ToString(declared));
}

}  // namespace ethosu::tosa
