#include "kernels/simd/byte_softmax.h"

#include <array>

#include "kernels/plain/softmax.h"
#include "kernels/simd/loops/byte_softmax.h"
#include "kernels/simd/requantization.h"

namespace ethosu::simd {
namespace {

// The divisions of so many rows overlap in the processor.
constexpr int kMostRows = 32;
constexpr int kElementsAtOnce = 2048;

class ByteSoftmaxKernel : public Kernel {
 public:
  Status Init(const Target& target, const kernels::ByteSoftmax& layer) {
    isa_ = target.isa;
    depth_ = layer.depth;
    flip_ = UnsignedOffset(layer.input_type);
    at_once_ = std::clamp(kElementsAtOnce / depth_, 1, kMostRows);
    std::ranges::transform(layer.exponentials, table_.begin(), [](int32_t value) {
      return Exponential{value, kernels::SoftmaxSummand(value)};
    });
    constexpr int64_t kRowCost = 60;
    rows_ = Tiling(layer.rows, layer.rows * (kRowCost + 3 * int64_t{depth_}), target.threads);
    return {};
  }

  int tiles() const override { return rows_.tiles(); }
  size_t scratch_bytes() const override {
    return sizeof(int32_t) * at_once_ * depth_ + kMaxVectorBytes;
  }

  void Run(const KernelMemory& memory, int tile) const override {
    const auto exponentiate = ETHOSU_LOOP_FOR(isa_, ExponentiateRows);
    const auto divide = ETHOSU_LOOP_FOR(isa_, DivideRows);
    std::array<uint64_t, kMostRows> sums;
    std::array<RowDivisor, kMostRows> divisors;
    const IndexRange range = rows_[tile];
    for (int first = range.begin; first < range.end; first += at_once_) {
      const SoftmaxRows rows{std::min(at_once_, range.end - first), depth_, flip_,
                             reinterpret_cast<int32_t*>(memory.scratch)};
      exponentiate(rows, table_.data(), memory.inputs[0] + first * depth_, sums.data());
      std::transform(sums.begin(), sums.begin() + rows.rows, divisors.begin(), [](uint64_t sum) {
        const kernels::Multiplier inverse = kernels::SoftmaxInverse(sum, 8);
        // No lane can be shifted by 32, which leaves nothing.
        const int shift = inverse.shift - 31;
        return shift < 32 ? RowDivisor{static_cast<int32_t>(inverse.value), shift} : RowDivisor{};
      });
      divide(rows, divisors.data(), memory.outputs[0] + first * depth_);
    }
  }

 private:
  Isa isa_{};
  int depth_ = 1;
  uint8_t flip_ = 0;
  int at_once_ = 1;
  std::array<Exponential, 256> table_{};
  Tiling rows_;
};

}  // namespace

Result<Recipe> TuneByteSoftmax(const kernels::ByteSoftmax& layer) {
  constexpr int kDeepest = 1 << 20;
  if (layer.output_type != layer.input_type || layer.depth < 1 || layer.depth > kDeepest) {
    return Unsupported("there is no tuned kernel for rows of {} to {}", layer.depth,
                       NameOf(layer.output_type));
  }
  return RecipeFor<ByteSoftmaxKernel>(1, layer);
}

}  // namespace ethosu::simd
