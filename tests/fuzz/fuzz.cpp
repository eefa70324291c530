#include "tests/fuzz/fuzz.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace ethosu::fuzz {

void Require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "Failed: {}\n", promise);
  std::abort();
}

void Touch(std::span<const std::byte> bytes) {
  static std::vector<std::byte> copy;
  copy.assign(bytes.begin(), bytes.end());
}

SharedBytes TakeBytes(SharedBytes& rest, size_t size) {
  size = std::min(size, rest.size());
  // A copy has its own end, for the sanitizer to guard.
  SharedBytes taken = SharedBytes::Adopt(std::vector(rest.data(), rest.data() + size));
  rest = rest.Slice(size, rest.size() - size);
  return taken;
}

}  // namespace ethosu::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ethosu;
  const auto budget = MemoryBudget::Create("the fuzzer's budget", size_t{8} << 20);
  fuzz::Try(SharedBytes::Adopt(std::vector(data, data + size)), budget);
  fuzz::Require(budget->used() == 0, "all memory is given back");
  return 0;
}
