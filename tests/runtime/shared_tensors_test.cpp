// Which tensors a run uses in memory that a client can change.
#include <array>

#include "tests/runtime/harness.h"
#include "tests/support/catch.h"

namespace ethosu::testing {
namespace {

struct alignas(kTensorAlignment) Memory {
  std::byte* bytes() { return reinterpret_cast<std::byte*>(values.data()); }
  std::array<int32_t, 64> values{};
};

struct Loans {
  bool input = false;
  bool output = false;
  bool operator==(const Loans&) const = default;
};

Loans LoansOf(const ModelBuilder& model, const Backend& backend = Ref()) {
  const Session session(model, {{&backend}});
  Memory input;
  Memory output;
  return {session.instance->LendInput(0, input.bytes(), /*padded=*/true),
          session.instance->LendOutput(0, output.bytes(), /*padded=*/true)};
}

ModelBuilder WithItself(std::string_view op) {
  ModelBuilder model;
  const TensorId x = model.Input(Int32({2}));
  model.Output(model.Add(op, {x, x}, Int32({2})));
  return model;
}

TEST_CASE("The CPU computes in a caller's memory that is aligned and padded, for one run") {
  Session session(WithItself("ADD"));
  Instance& instance = *session.instance;
  Memory input{{1, 3}};
  Memory output;
  CHECK_FALSE(instance.LendInput(0, input.bytes(), /*padded=*/false));
  CHECK_FALSE(instance.LendInput(0, input.bytes() + 32, /*padded=*/true));
  REQUIRE(instance.LendInput(0, input.bytes(), /*padded=*/true));
  REQUIRE(instance.LendOutput(0, output.bytes(), /*padded=*/true));
  Must(session.Infer());
  CHECK(Must(session.Infer({{5, 5}})) == Ints{10, 10});
  CHECK(output.values == Memory{{2, 6}}.values);
}

TEST_CASE("Divisors and indices are copied before they are checked") {
  CHECK(LoansOf(WithItself("MUL")) == Loans{true, true});
  CHECK(LoansOf(WithItself("DIV")) == Loans{});
  CHECK(LoansOf(WithItself("GATHER")) == Loans{});
}

TEST_CASE("A backend whose kernels are not known gets copies") {
  CHECK(LoansOf(WithItself("ADD"), FakeBackend("other", {"ADD"})) == Loans{});
}

TEST_CASE("A layer that may be dropped does not shield the next") {
  const TensorType bytes{DType::kInt8, {1, 4}, {{1.0F / 256}, {-128}}};
  const TensorType floats{DType::kFloat32, {1, 4}};
  const auto before_softmax = [&](std::string_view op, const TensorType& input) {
    ModelBuilder model;
    std::vector<TensorId> inputs = {model.Input(input)};
    if (op == "RESHAPE") inputs.push_back(List(model, {1, 4}));
    model.Output(
        model.Add("SOFTMAX", {model.Add(op, inputs, bytes)}, bytes, "SoftmaxOptions{beta: 1}"));
    return model;
  };
  const FakeBackend fusing("simd", {"QUANTIZE", "RESHAPE", "SOFTMAX"});
  CHECK(LoansOf(before_softmax("RESHAPE", bytes)) == Loans{false, true});
  CHECK(LoansOf(before_softmax("RESHAPE", bytes), fusing) == Loans{false, true});
  CHECK(LoansOf(before_softmax("QUANTIZE", bytes), fusing) == Loans{false, true});
  CHECK(LoansOf(before_softmax("QUANTIZE", floats), fusing) == Loans{true, true});
}

}  // namespace
}  // namespace ethosu::testing
