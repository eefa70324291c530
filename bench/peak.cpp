// Prints the most multiplications a nanosecond that one core does here, for bytes and for floats:
// those of the tuned loops alone, on a long convolution whose data all stays in the first cache.
//
//   peak [INSTRUCTION_SET]

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>
#include <vector>

#include "kernels/simd/cpu_features.h"
#include "kernels/simd/kernel.h"
#include "kernels/simd/loops/float_convolution.h"

namespace ethosu::simd {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kSteps = 96;
constexpr int kPixels = 240;

// `multiply` takes a MatrixProduct. Gives its steps of one lane in a nanosecond.
template <class Multiply>
double LaneStepsPerNanosecond(Isa isa, const Multiply& multiply) {
  const int channels = TraitsOf(isa).tile_vectors * TraitsOf(isa).lanes();
  constexpr size_t kRowBytes = size_t{kMaxBlockVectors} * kMaxVectorBytes;
  alignas(kMaxVectorBytes) static const std::array<std::byte, (kSteps + 1) * kRowBytes> kZeros{};
  alignas(kMaxVectorBytes) std::array<std::byte, kRowBytes> output{};
  const std::vector<int32_t> offsets(std::max(kSteps + 1, kPixels));
  const WeightBlock block{kZeros.data(), kZeros.data(), offsets.data(), kSteps, 0, channels};
  const MatrixProduct product{&block, 1, kZeros.data(), offsets.data(), kPixels, output.data()};
  Clock::duration best = Clock::duration::max();
  for (const auto end = Clock::now() + std::chrono::milliseconds(20); Clock::now() < end;) {
    const auto start = Clock::now();
    multiply(product);
    best = std::min(best, Clock::now() - start);
  }
  return 1.0 * kSteps * kPixels * channels / std::chrono::duration<double, std::nano>(best).count();
}

void PrintPeaks(Isa isa) {
  const auto bytes = ETHOSU_LOOP_FOR(isa, MultiplyBytes);
  const auto floats = ETHOSU_LOOP_FOR(isa, MultiplyFloats);
  fmt::print("{:.1f} {:.1f}\n",
             kStepBytes * LaneStepsPerNanosecond(isa, [&](auto& product) { bytes(product, {}); }),
             LaneStepsPerNanosecond(isa, [&](auto& product) { floats(product, {}); }));
}

}  // namespace
}  // namespace ethosu::simd

int main(int argc, char** argv) {
  for (const ethosu::simd::Isa isa : ethosu::simd::AvailableIsas()) {
    if (argc > 1 && std::string_view(argv[1]) != TraitsOf(isa).name) continue;
    ethosu::simd::PrintPeaks(isa);
    return 0;
  }
  fmt::print(stderr, "this CPU lacks that instruction set\n");
  return 1;
}
