#include "ops/npu/softmax_idiom.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace ethosu::npu {
namespace {

using kernels::Rounding;
using Mode = Elementwise::Mode;

// The sum of a longer row can pass 31 bits, where the NPU's saturates.
constexpr int kLongestRow = 4095;

// A reciprocal of 1 saturates in the softmax kernel and not on the NPU, so that their products with
// an exponential differ by a few units. That changes no output unless it lies at a rounding point.
bool RoundsAlike(int32_t exponential) {
  constexpr int32_t kMargin = 64;
  constexpr int32_t kFinestHalfStep = 1 << 22;
  if (exponential < 0) return false;
  return exponential < kFinestHalfStep / 2 || exponential > INT32_MAX - kMargin ||
         (exponential + kMargin) % kFinestHalfStep > 2 * kMargin;
}

// Whether the value is a matrix of bytes, with its rows and columns exchanged.
bool Transposes(const Dataflow::Value& value, int rows, int columns) {
  const auto* moves = std::get_if<kernels::Rearrangement>(&value.definition);
  if (moves == nullptr || moves->copies.size() != 1) return false;
  const kernels::StridedCopy& copy = moves->copies[0];
  const auto has = [&](int count, kernels::Offsets steps) {
    const auto is = [&](const kernels::Loop& loop) {
      return loop.count == count && loop.steps == steps;
    };
    return is(copy.loops.row()) || is(copy.loops.outer()[0]);
  };
  return copy.input == 0 && copy.run_bytes == 1 && copy.source_start == 0 &&
         copy.target_start == 0 && copy.loops.outer().size() == 1 && has(rows, {columns, 1}) &&
         has(columns, {1, rows});
}

// Walks back from a value. Each function takes a value that must be a certain step, and gives what
// that step reads. After a mismatch they all give kNothing.
class SoftmaxMatcher {
 public:
  SoftmaxMatcher(const Dataflow& flow, const Operand& result)
      : flow_(flow), result_(result), all_(result.size), rows_{all_.height, all_.width, 1} {}

  // Gives the softmax's input.
  std::optional<int> Match(int result, kernels::ByteSoftmax& softmax) {
    const Operand bytes = {result_.dtype, static_cast<int32_t>(Saturation(result_.dtype).min),
                           all_};
    const auto [product, shift] =
        Read(result, Make(Mode::kShiftRight, all_, rows_, {.rounding = Rounding::kHalfUp}, bytes));
    const auto [exponentials, reciprocal] =
        Step(WithoutAddedZeros(product), Mode::kMultiply, all_, rows_, {.multiplier = {1, 30}});
    const auto [sum, headroom] = Step(DivisorOf(reciprocal), Mode::kShiftLeft, rows_, rows_);
    const int zeros = WithConstant(headroom, Mode::kSubtract, 1);
    Require(SubtractedFrom(shift, 35) == zeros);
    Require(Read(zeros, {Elementwise{Mode::kLeadingZeros},
                         {Word(rows_)},
                         false,
                         {},
                         AnyWord(),
                         Word(rows_)})[0] == sum);
    const int summands = Read(sum, {Pooling{Pooling::Mode::kChannelSum},
                                    {Word(all_)},
                                    false,
                                    {.rounding = Rounding::kHalfUp},
                                    AnyWord(),
                                    Word(rows_)})[0];
    const auto [shifted, count] =
        Step(summands, Mode::kShiftRight, all_, {}, {.rounding = Rounding::kHalfUp});
    Require(shifted == exponentials && IsAll(count, 12));
    const int input = InputOfExponentials(exponentials, softmax);
    return matches_ ? std::optional(input) : std::nullopt;
  }

 private:
  static constexpr int kNothing = -1;
  using Inputs = std::array<int, 2>;

  static Operand Word(Size size) { return {DType::kInt32, 0, size}; }
  static Activation AnyWord() { return Saturation(DType::kInt32); }
  static Layer Make(Mode mode, Size a, Size b, Scaling scaling, const Operand& output) {
    return {Elementwise{mode},  {Word(a), Word(b)},       false,
            std::move(scaling), Saturation(output.dtype), output};
  }

  void Require(bool condition) { matches_ = matches_ && condition; }

  const Layer* LayerOf(int value) const {
    return matches_ ? std::get_if<Layer>(&flow_.values[value].definition) : nullptr;
  }

  // Vela gives the steps that have one value for each row whichever shape suits the NPU.
  Layer InShapeOfRows(Layer layer) const {
    const Size size = layer.output.size;
    if (!std::holds_alternative<Elementwise>(layer.arithmetic) ||
        size.elements() != rows_.elements())
      return layer;
    for (Operand& input : layer.inputs) {
      if (input.size == size) input.size = rows_;
    }
    layer.output.size = rows_;
    return layer;
  }

  Inputs Read(int value, const Layer& expected) {
    const Layer* layer = LayerOf(value);
    Require(layer != nullptr && InShapeOfRows(*layer) == expected);
    if (!matches_) return {kNothing, kNothing};
    return {flow_.values[value].inputs.front(), flow_.values[value].inputs.back()};
  }

  Inputs Step(int value, Mode mode, Size a, Size b, Scaling scaling = {}) {
    const Size output = a == Size{} ? b : a;
    return Read(value, Make(mode, a, b, std::move(scaling), Word(output)));
  }

  bool IsAll(int value, int32_t constant) const {
    const auto* bytes =
        matches_ ? std::get_if<SharedBytes>(&flow_.values[value].definition) : nullptr;
    return bytes != nullptr &&
           std::ranges::all_of(bytes->As<int32_t>(), [=](int32_t x) { return x == constant; });
  }

  int WithConstant(int value, Mode mode, int32_t constant, Scaling scaling = {}) {
    const auto [a, b] = Step(value, mode, rows_, {}, std::move(scaling));
    Require(IsAll(b, constant));
    return a;
  }

  int SubtractedFrom(int value, int32_t constant) {
    const auto [a, b] = Step(value, Mode::kSubtract, {}, rows_);
    Require(IsAll(a, constant));
    return b;
  }

  // A U55 or U65 gets such a step.
  int WithoutAddedZeros(int value) {
    const Layer* layer = LayerOf(value);
    if (layer == nullptr || layer->arithmetic != Arithmetic(Elementwise{Mode::kAdd})) return value;
    const auto [zeros, other] = Step(value, Mode::kAdd, layer->inputs[0].size, all_);
    Require(IsAll(zeros, 0));
    return other;
  }

  // Three of Newton's steps, as FixedReciprocalOfOnePlus takes them.
  int DivisorOf(int estimate) {
    const Scaling high = {.multiplier = {1, 31}};
    std::array<int, 3> divisors{};
    for (int& divisor : divisors) {
      const auto [last, correction] = Step(estimate, Mode::kAdd, rows_, rows_);
      const auto [factor, error] =
          Step(WithConstant(correction, Mode::kMultiply, 4), Mode::kMultiply, rows_, rows_, high);
      const auto [tried, by] =
          Step(SubtractedFrom(error, 1 << 29), Mode::kMultiply, rows_, rows_, high);
      Require(factor == last && tried == last);
      divisor = by;
      estimate = last;
    }
    const int divisor = WithConstant(WithConstant(estimate, Mode::kAdd, 1515870810),
                                     Mode::kMultiply, -1010580540, high);
    Require(std::ranges::count(divisors, divisor) == std::ssize(divisors));
    return divisor;
  }

  // The greatest of each row. A U85 may first turn the rows into columns.
  int InputOfMaxima(int value, int32_t zero_point) {
    const auto pool = [&](const kernels::Window& window, Size input, Size output) {
      return Read(value, {.arithmetic = Pooling{Pooling::Mode::kMax, window},
                          .inputs = {{result_.dtype, zero_point, input}},
                          .activation = Saturation(result_.dtype),
                          .output = {result_.dtype, zero_point, output}})[0];
    };
    const auto [height, width, depth] = all_;
    const Layer* layer = LayerOf(value);
    if (layer == nullptr || WindowOf(*layer) == nullptr || WindowOf(*layer)->y.taps == 1) {
      return pool({.x = {.taps = depth}}, {height * width, depth, 1}, {height * width, 1, 1});
    }
    const int columns = pool({.y = {.taps = depth}}, {depth, height, width}, {1, height, width});
    Require(matches_ && Transposes(flow_.values[columns], height * width, depth));
    return matches_ ? flow_.values[columns].inputs[0] : kNothing;
  }

  // A table takes each byte's distance from the greatest of its row.
  int InputOfExponentials(int value, kernels::ByteSoftmax& softmax) {
    const Layer* layer = LayerOf(value);
    Require(layer != nullptr && layer->activation.table &&
            layer->activation.table->size() >= sizeof softmax.exponentials);
    if (!matches_) return kNothing;
    const auto bytes = [&](Size size) {
      return Operand{result_.dtype, layer->inputs[0].zero_point, size};
    };
    const auto& table = layer->activation.table;
    const auto [input, maximum] = Read(
        value, {.arithmetic = Elementwise{Mode::kSubtract},
                .inputs = {bytes(all_), bytes(rows_)},
                .activation = {Activation::Function::kTable, INT8_MIN, INT8_MAX, table, INT8_MIN},
                .output = {DType::kInt32, INT8_MAX, all_}});
    Require(InputOfMaxima(maximum, layer->inputs[0].zero_point) == input);
    softmax = {all_.height * all_.width, all_.depth, result_.dtype, result_.dtype};
    std::memcpy(softmax.exponentials.data(), table->data(), sizeof softmax.exponentials);
    std::ranges::reverse(softmax.exponentials);
    Require(softmax.exponentials[0] == INT32_MAX &&
            std::ranges::all_of(softmax.exponentials, RoundsAlike));
    return input;
  }

  const Dataflow& flow_;
  Operand result_;
  Size all_;
  Size rows_;
  bool matches_ = true;
};

}  // namespace

void RecogniseSoftmax(Dataflow& flow) {
  for (int index = 0; index < std::ssize(flow.values); ++index) {
    Dataflow::Value& value = flow.values[index];
    const auto* layer = std::get_if<Layer>(&value.definition);
    if (layer == nullptr || SizeOf(layer->output.dtype) != 1 ||
        layer->output.size.depth > kLongestRow) {
      continue;
    }
    auto softmax = std::make_shared<kernels::ByteSoftmax>();
    if (const auto input = SoftmaxMatcher(flow, layer->output).Match(index, *softmax)) {
      value.definition = std::move(softmax);
      value.inputs = {*input};
    }
  }
}

}  // namespace ethosu::npu
