#include "tests/simd/kernel_harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "common/integer_math.h"
#include "common/mapping.h"
#include "kernels/simd/cpu_features.h"
#include "tests/support/catch.h"

namespace ethosu::testing {
namespace {

// `size` bytes of rubbish that end where an inaccessible page begins.
class Fenced {
 public:
  explicit Fenced(size_t size) {
    const size_t page = sysconf(_SC_PAGESIZE);
    const size_t usable = RoundUp(size, page);
    mapping_ = Must(Mapping::Anonymous(usable + page));
    std::byte* const start = mapping_.bytes().data();
    std::memset(start, 0xA5, usable);
    if (mprotect(start + usable, page, PROT_NONE) != 0) FAIL("mprotect failed");
    data_ = start + usable - size;
  }

  std::byte* data() const { return data_; }

 private:
  Mapping mapping_;
  std::byte* data_;
};

ByteVector RunOnce(const simd::Kernel& kernel, std::span<const ByteVector> inputs,
                   size_t output_bytes, bool in_order) {
  std::vector<Fenced> fenced;
  std::vector<const std::byte*> addresses;
  for (const ByteVector& input : inputs) {
    std::byte* data = fenced.emplace_back(input.size() + simd::kMaxVectorBytes).data();
    std::copy_n(input.data(), input.size(), reinterpret_cast<uint8_t*>(data));
    addresses.push_back(data);
  }
  const Fenced output(output_bytes);
  const Fenced scratch(RoundUp(kernel.scratch_bytes(), simd::kMaxVectorBytes));
  std::byte* const outputs[] = {output.data()};
  for (int i = 0; i < kernel.tiles(); ++i)
    kernel.Run({addresses.data(), outputs, scratch.data()}, in_order ? i : kernel.tiles() - 1 - i);
  ByteVector result(output_bytes);
  std::memcpy(result.data(), output.data(), output_bytes);
  return result;
}

ByteVector RunRecipe(const simd::Recipe& recipe, const simd::Target& target,
                     std::span<const ByteVector> inputs, size_t output_bytes) {
  inputs = inputs.subspan(recipe.first_input);
  ByteVector between;
  if (recipe.prelude) {
    between = RunRecipe(*recipe.prelude, target, inputs, recipe.prelude_bytes);
    inputs = {&between, 1};
  }
  return RunOnce(*Must(recipe.make(target)), inputs, output_bytes, recipe.sequential);
}

}  // namespace

ByteVector Draw::Bytes(size_t count) {
  ByteVector bytes(count);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random_());
  return bytes;
}

kernels::OutputRange Draw::RangeOf(DType byte_type) {
  const int lowest = byte_type == DType::kInt8 ? -128 : 0;
  if (OneIn(3)) return {lowest, lowest, lowest + 255};
  if (OneIn(2)) return {ValueOf(byte_type), lowest, lowest + 255};
  return {ValueOf(byte_type), lowest + Between(0, 100), lowest + Between(155, 255)};
}

int Draw::Channels() {
  return OneIn(2) ? OneOf({1, 2, 3, 4, 8, 16, 24, 32, 48, 64, 96, 144}) : Between(1, 140);
}

kernels::Extent Draw::Image() {
  return {OneOf({1, 1, 1, 2}), Between(1, 12), OneIn(4) ? Between(16, 40) : Between(1, 12),
          Channels()};
}

kernels::WindowAxis Draw::Axis(int input, int& output, bool dilated) {
  kernels::WindowAxis axis{.taps = OneOf({1, 1, 2, 3, 3, 3, 4, 5, 9}),
                           .stride = OneOf({1, 1, 1, 2, 2, 3}),
                           .dilation = dilated ? OneOf({1, 1, 1, 2, 3}) : 1};
  axis.pad = Between(0, axis.taps - 1);
  const int most = (input + axis.pad - 1) / axis.stride + 1;
  output = std::max(most - Between(0, axis.taps), 1);
  return axis;
}

std::vector<ByteVector> RunEverywhere(const simd::Recipe& recipe,
                                      std::span<const ByteVector> inputs, size_t output_bytes) {
  const auto budget = MemoryBudget::Create("the test");
  std::vector<ByteVector> outputs;
  for (const simd::Isa isa : simd::AvailableIsas()) {
    for (const int threads : {1, 3}) {
      outputs.push_back(RunRecipe(recipe, {isa, threads, *budget}, inputs, output_bytes));
    }
  }
  return outputs;
}

void CheckEverywhere(const simd::Recipe& recipe, std::span<const ByteVector> inputs,
                     const ByteVector& expected) {
  const std::vector<ByteVector> outputs = RunEverywhere(recipe, inputs, expected.size());
  REQUIRE_FALSE(outputs.empty());
  for (size_t run = 0; run < outputs.size(); ++run) {
    const auto [actual, wanted] = std::ranges::mismatch(outputs[run], expected);
    if (wanted == expected.end()) continue;
    FAIL(TraitsOf(simd::AvailableIsas()[run / 2]).name
         << " gives " << +*actual << " for " << +*wanted << " at byte " << wanted - expected.begin()
         << " of " << expected.size());
  }
}

}  // namespace ethosu::testing
